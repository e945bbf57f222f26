#pragma once

#include "model/trace.h"

namespace accelkit {

// Finds the call that launched a piece of device work: the one with its correlation id in its
// process. Where nested calls share an id, that is the outermost.
class LaunchIndex {
 public:
  static void add_needs(Needs& needs, std::span<const Kind> work);

  // The trace must outlive the index.
  explicit LaunchIndex(const Trace& trace);

  // Returns the row of each event's call, or no_row where that was not recorded.
  [[nodiscard]] Column<RowIndex> calls_of(Kind work) const;

 private:
  [[nodiscard]] size_t bucket_of(uint32_t process, int64_t correlation) const;
  [[nodiscard]] bool has_key(RowIndex call, uint32_t process, int64_t correlation) const;

  const Trace& trace_;
  Column<RowIndex> first_in_bucket_;  // These two are a hash table of the calls, with chains.
  Column<RowIndex> next_in_bucket_;
};

}  // namespace accelkit
