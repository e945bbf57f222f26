#include "render/export/perfetto_lanes.h"

namespace accelkit::perfetto {

void Lanes::close_until(int64_t time) {
  for (; !open_ends_.empty() && open_ends_.back() <= time; open_ends_.pop_back())
    sequence_.end(nesting_lane_, open_ends_.back());
}

void Lanes::add(Interval time, const Slice& slice) {
  close_until(time.start);
  if (nests_ && (open_ends_.empty() || time.end <= open_ends_.back())) {
    if (nesting_lane_ == 0) nesting_lane_ = sequence_.add_track(parent_, name_);
    sequence_.begin(nesting_lane_, time.start, slice);
    open_ends_.push_back(time.end);
    return;
  }
  TrackId lane = 0;
  if (!flat_lanes_.empty() && flat_lanes_.top().first <= time.start) {
    lane = flat_lanes_.top().second;
    flat_lanes_.pop();
  } else {
    lane = sequence_.add_track(parent_, name_);
  }
  sequence_.begin(lane, time.start, slice);
  sequence_.end(lane, time.end);
  flat_lanes_.emplace(time.end, lane);
}

}  // namespace accelkit::perfetto
