#include "analysis/activity_sweep.h"

namespace accelkit {

ActivitySweep::ActivitySweep(std::span<const Interval> windows, std::span<const Interval> pauses)
    : pauses_(IntervalSet(pauses)) {
  sums_.reserve(windows.size());
  for (const Interval window : windows) sums_.push_back({window});
}

// Calls count(sums, part) for each window's part of what the time adds to the union.
template <class Count>
void ActivitySweep::advance(Front& front, Interval time, Count count) {
  time.start = std::max(time.start, front.time);
  if (time.length() <= 0) return;
  front.time = time.end;
  while (front.window < sums_.size() && sums_[front.window].window.end <= time.start)
    ++front.window;
  for (size_t i = front.window; i < sums_.size() && sums_[i].window.start < time.end; ++i)
    count(sums_[i], overlap(time, sums_[i].window));
}

void ActivitySweep::add(WorkSort sort, Interval time) {
  const auto into = [](int64_t Sums::* sum) {
    return [sum](Sums& sums, Interval part) { sums.*sum += part.length(); };
  };
  if (sort == WorkSort::compute) advance(compute_, time, into(&Sums::compute));
  if (sort == WorkSort::communication) advance(communication_, time, into(&Sums::communication));
  if (sort != WorkSort::memory) advance(kernels_, time, into(&Sums::kernels));
  advance(busy_, time, [&](Sums& sums, Interval part) {
    sums.busy += part.length();
    if (pauses_.length() > 0) sums.busy_in_pauses += pauses_.length_in(part);
  });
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
