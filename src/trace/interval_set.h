#pragma once

#include "trace/trace.h"

namespace accelkit {

// Its length is not positive if they do not meet.
inline Interval overlap(Interval a, Interval b) {
  return {std::max(a.start, b.start), std::min(a.end, b.end)};
}

inline int64_t overlap_length(Interval a, Interval b) {
  return std::max<int64_t>(overlap(a, b).length(), 0);
}

// A union of intervals.
class IntervalSet {
 public:
  void add(Interval interval) { intervals_.push_back(interval); }
  void add(const IntervalSet& other);
  // Room that is never used costs only addresses.
  void reserve(size_t more) { intervals_.reserve(intervals_.size() + more); }

  // Sorts the intervals and joins those that touch. All that reads them needs that done.
  void normalize();

  [[nodiscard]] std::span<const Interval> intervals() const { return intervals_; }

 private:
  Column<Interval> intervals_;
};

// How much of the window any of the lists covers. Each is in order, and does not overlap itself.
int64_t union_length(std::initializer_list<std::span<const Interval>> lists, Interval window);

// Says in logarithmic time how much of an interval is covered.
class OverlapIndex {
 public:
  explicit OverlapIndex(IntervalSet set);

  [[nodiscard]] int64_t length() const { return lengths_before_.back(); }
  [[nodiscard]] int64_t length_in(Interval interval) const;

 private:
  [[nodiscard]] int64_t length_before(int64_t time) const;

  IntervalSet set_;
  Column<int64_t> lengths_before_{0};
};

}  // namespace accelkit
