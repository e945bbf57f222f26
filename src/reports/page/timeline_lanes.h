#pragma once

#include "base/page.h"
#include "model/stored_trace.h"

namespace accelkit {

// Lays ranks out as lanes. However many events there are, the result has about
// `most_spans` spans: long events stay as they are, and short neighbours are merged.
class TimelineLanes {
 public:
  static void add_needs(Needs& needs);

  TimelineLanes(size_t ranks, size_t most_spans);

  // One rank's lanes, whose spans are named by the ids of that rank's names.
  struct RankLanes {
    std::vector<TimeLanes::Lane> lanes;
    int64_t grain = 0;
  };

  // Any thread may call this.
  [[nodiscard]] RankLanes scan(const StoredTrace& trace) const;

  void merge(RankLanes rank, const TraceInfo& trace);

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
