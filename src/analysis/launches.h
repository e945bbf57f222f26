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

  // For each event of that kind, the row of its call, or no_row.
  [[nodiscard]] Column<RowIndex> calls_of(Kind work) const;

 private:
  using Key = std::pair<uint32_t, int64_t>;  // process, correlation id
  [[nodiscard]] Key key_of(RowIndex call) const;

  const Trace& trace_;
  Column<RowIndex> calls_by_key_;
};

}  // namespace accelkit
