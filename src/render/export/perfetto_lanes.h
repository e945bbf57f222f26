#pragma once

#include <functional>
#include <queue>
#include <string>
#include <vector>

#include "model/trace.h"
#include "render/export/perfetto_packets.h"

namespace accelkit::perfetto {

// A row of the timeline. Perfetto pairs each end with the last begin on its track, so a slice that
// overlaps another without nesting in it goes to a further track of the same name, which the viewer
// shows in the same row.
class Lanes {
 public:
  // Slices nest only if `nests`: one kernel that runs during another is not part of it.
  Lanes(Sequence& sequence, TrackId parent, std::string name, bool nests)
      : sequence_(sequence), parent_(parent), name_(std::move(name)), nests_(nests) {}

  // In order of start, and the longest first.
  void add(Interval time, const Slice& slice);
  void finish() { close_until(std::numeric_limits<int64_t>::max()); }

 private:
  void close_until(int64_t time);

  using BusyLane = std::pair<int64_t, TrackId>;  // until when

  Sequence& sequence_;
  TrackId parent_;
  std::string name_;
  bool nests_;
  TrackId nesting_lane_ = 0;
  std::vector<int64_t> open_ends_;  // on that lane, outermost first
  std::priority_queue<BusyLane, std::vector<BusyLane>, std::greater<>> flat_lanes_;
};

}  // namespace accelkit::perfetto
