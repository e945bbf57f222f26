#pragma once

#include "model/trace.h"

namespace accelkit {

// Returns the time that both intervals hold, which is empty if they do not meet.
inline Interval overlap(Interval a, Interval b) {
  const int64_t start = std::max(a.start, b.start);
  return {start, std::max(start, std::min(a.end, b.end))};
}

inline int64_t overlap_length(Interval a, Interval b) {
  return overlap(a, b).length();
}

// Visits the parts of `whole` that none of the `covers` overlap. The covers are in order and do
// not overlap each other, and `time_of` gives the Interval of one.
template <class Cover, class TimeOf, class Visit>
void for_each_uncovered(Interval whole, std::span<const Cover> covers, TimeOf time_of,
                        Visit visit) {
  const auto end_of = [&](const Cover& cover) { return std::invoke(time_of, cover).end; };
  auto cover = std::ranges::upper_bound(covers, whole.start, {}, end_of);
  for (; cover != covers.end() && whole.length() > 0; ++cover) {
    const Interval covered = std::invoke(time_of, *cover);
    if (covered.start >= whole.end) break;
    if (covered.start > whole.start) visit(Interval{whole.start, covered.start});
    whole.start = covered.end;
  }
  if (whole.length() > 0) visit(whole);
}

// The length of a union of intervals that come in order of start.
class RunningUnion {
 public:
  // Returns the part of the interval that no earlier one covered.
  Interval add(Interval interval) {
    const Interval part = overlap(interval, {covered_to_, all_time.end});
    if (part.length() > 0) covered_to_ = part.end;
    length_ += part.length();
    return part;
  }

  [[nodiscard]] int64_t length() const { return length_; }

 private:
  int64_t covered_to_ = all_time.start;
  int64_t length_ = 0;
};

// A union of intervals.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(std::span<const Interval> list) : intervals_(list.begin(), list.end()) {}

  void add(Interval interval) { intervals_.push_back(interval); }

  // Sorts the intervals and joins those that touch. All that reads them needs that done.
  void normalize();

  [[nodiscard]] std::span<const Interval> intervals() const { return intervals_; }

 private:
  Column<Interval> intervals_;
};

// Says in logarithmic time how much of an interval is covered.
class OverlapIndex {
 public:
  explicit OverlapIndex(IntervalSet set);

  [[nodiscard]] int64_t length() const { return lengths_before_.back(); }
  [[nodiscard]] int64_t length_in(Interval interval) const {
    return overlap_length(interval, extent_) == 0
               ? 0
               : length_before(interval.end) - length_before(interval.start);
  }

 private:
  [[nodiscard]] int64_t length_before(int64_t time) const;

  IntervalSet set_;
  Interval extent_;
  Column<int64_t> lengths_before_{0};
};

}  // namespace accelkit
