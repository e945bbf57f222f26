#include "model/interval_set.h"

namespace accelkit {

void IntervalSet::normalize() {
  const auto by_start = [](Interval a, Interval b) { return a.start < b.start; };
  if (!std::ranges::is_sorted(intervals_, by_start)) {
    std::stable_sort(intervals_.begin(), intervals_.end(), by_start);
  }
  size_t kept = 0;
  for (const Interval interval : intervals_) {
    if (kept > 0 && interval.start <= intervals_[kept - 1].end) {
      intervals_[kept - 1].end = std::max(intervals_[kept - 1].end, interval.end);
    } else {
      intervals_[kept++] = interval;
    }
  }
  intervals_.resize(kept);
}

OverlapIndex::OverlapIndex(IntervalSet set) : set_(std::move(set)) {
  set_.normalize();
  for (const Interval interval : set_.intervals()) {
    lengths_before_.push_back(length() + interval.length());
  }
  if (length() > 0) extent_ = hull(set_.intervals().front(), set_.intervals().back());
}

int64_t OverlapIndex::length_before(int64_t time) const {
  const std::span<const Interval> intervals = set_.intervals();
  const auto next = std::ranges::upper_bound(intervals, time, {}, &Interval::end);
  const int64_t part = next == intervals.end() ? 0 : std::max<int64_t>(time - next->start, 0);
  return lengths_before_[next - intervals.begin()] + part;
}

}  // namespace accelkit
