#include "analysis/activity_sweep.h"

namespace accelkit {

ActivitySweep::ActivitySweep(std::span<const Interval> windows, std::span<const Interval> pauses)
    : pauses_(IntervalSet(pauses)) {
  sums_.reserve(windows.size());
  for (const Interval window : windows) sums_.push_back({window});
}

// Gives each window its part of the time.
void ActivitySweep::divide(Front& front, Interval time, int64_t Sums::* sum) {
  while (front.window < sums_.size() && sums_[front.window].window.end <= time.start)
    ++front.window;
  const bool minds_pauses = sum == &Sums::busy && pauses_.length() > 0;
  for (size_t i = front.window; i < sums_.size() && sums_[i].window.start < time.end; ++i) {
    const Interval part = overlap(time, sums_[i].window);
    sums_[i].*sum += part.length();
    if (minds_pauses) sums_[i].busy_in_pauses += pauses_.length_in(part);
  }
  const bool is_inside =
      front.window < sums_.size() && sums_[front.window].window.start <= time.end;
  front.plain_until = is_inside && !minds_pauses ? sums_[front.window].window.end : no_value;
}

std::vector<Activity> ActivitySweep::activities() const {
  std::vector<Activity> all;
  all.reserve(sums_.size());
  for (const Sums& sums : sums_) {
    all.push_back({.span = sums.window,
                   .compute = sums.compute,
                   .communication = sums.communication,
                   .exposed_communication = sums.kernels - sums.compute,
                   .memory = sums.busy - sums.kernels,
                   .paused = pauses_.length_in(sums.window) - sums.busy_in_pauses});
  }
  return all;
}

}  // namespace accelkit
