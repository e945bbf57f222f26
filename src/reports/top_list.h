#pragma once

#include <map>
#include <string>

#include "base/statistics.h"
#include "model/stored_trace.h"

namespace accelkit {

// Totals by name. Unlike a Summary it keeps no values, so its size does not follow the trace's.
class TopList {
 public:
  struct Totals {
    int64_t count = 0;
    int64_t time = 0;
    int64_t elapsed = 0;  // This is `time`, but calls or ranges that overlap in a rank count once.
    int64_t bytes = 0;    // no_value if any event's is

    void add(const Totals& other) {
      count += other.count;
      accumulate(time, other.time);
      accumulate(elapsed, other.elapsed);
      if (bytes == no_value || other.bytes == no_value) {
        bytes = no_value;
      } else {
        accumulate(bytes, other.bytes);
      }
    }

    template <class Archive>
    void serialize(Archive& archive) {
      archive(count, time, elapsed, bytes);
    }
  };

  struct Entry : Totals {
    std::string name;
  };

  static void add_needs(Needs& needs, Kind kind);

  // A range may be far longer than a filter's time, and counts only within it.
  void add(const StoredTrace& trace, Kind kind);

  void merge(const TopList& other);

  template <class Archive>
  void serialize(Archive& archive) {
    archive(entries_);
  }

  // At most `rows` entries, longest first. If there are more, the last stands for all the rest.
  [[nodiscard]] std::vector<Entry> top(size_t rows) const;

  [[nodiscard]] int64_t total_elapsed() const;

 private:
  std::map<std::string, Totals> entries_;
};

}  // namespace accelkit
