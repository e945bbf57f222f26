#pragma once

#include <map>
#include <string>

#include "model/trace.h"

namespace accelkit {

// Totals by name. Unlike a Summary it keeps no values, so its size does not follow the trace's.
class TopList {
 public:
  struct Entry {
    std::string name;
    int64_t count = 0;
    int64_t time = 0;
    int64_t elapsed = 0;  // This is `time`, but calls or ranges that overlap in a rank count once.
    int64_t bytes = 0;    // no_value if any event's is

    void add(const Entry& other);
  };

  // Needs the events' name and duration, and uses their bytes, domain and merged calls if they were
  // read. Ranges need their start too: one may be far longer than a filter's time, and counts
  // within it.
  void add(const Trace& trace, Kind kind);

  // At most `rows` entries, longest first. If there are more, the last stands for all the rest.
  [[nodiscard]] std::vector<Entry> top(size_t rows) const;

  [[nodiscard]] int64_t total_elapsed() const;

 private:
  std::map<std::string, Entry> entries_;
};

}  // namespace accelkit
