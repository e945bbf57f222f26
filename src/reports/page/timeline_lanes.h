#pragma once

#include "base/page.h"
#include "model/trace.h"

namespace accelkit {

// Lays ranks out as lanes, one at a time. However many events there are, the result has about
// `most_spans` spans: long events stay as they are, and short neighbours are merged.
class TimelineLanes {
 public:
  static void add_needs(Needs& needs);

  TimelineLanes(size_t ranks, size_t most_spans);

  void add(const Trace& trace);

  // Appends nothing if there were no events.
  void finish(Page& page) &&;

 private:
  uint32_t name_index(const std::string& name);

  size_t ranks_;
  size_t spans_for_rank_;
  size_t name_bytes_left_;
  size_t ranks_seen_ = 0;
  int64_t coarsest_grain_ = 0;
  std::optional<Interval> shown_;
  Names names_;
  std::vector<TimeLanes::Lane> lanes_;
};

}  // namespace accelkit
