#include "trace/activity.h"

#include <algorithm>

#include "base/statistics.h"
#include "trace/communication.h"

namespace accelkit {
namespace {

// Its length is not positive if they do not meet.
Interval overlap(Interval a, Interval b) {
  return {std::max(a.start, b.start), std::min(a.end, b.end)};
}

// A union of intervals.
class Coverage {
 public:
  void add(Interval interval) { intervals_.push_back(interval); }
  void add(const Coverage& other) {
    intervals_.insert(intervals_.end(), other.intervals_.begin(), other.intervals_.end());
  }

  // Sorts the intervals and joins those that touch. The members below need that done.
  void normalize() {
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

  [[nodiscard]] std::span<const Interval> intervals() const { return intervals_; }

 private:
  Column<Interval> intervals_;
};

// The length of the union of normalised coverages, by merging them.
int64_t union_length(std::initializer_list<const Coverage*> coverages) {
  std::vector<std::span<const Interval>> rest;
  for (const Coverage* coverage : coverages) {
    if (!coverage->intervals().empty()) rest.push_back(coverage->intervals());
  }
  int64_t length = 0;
  int64_t covered_to = no_value;
  while (!rest.empty()) {
    const auto next = std::ranges::min_element(rest, {}, [](auto list) { return list[0].start; });
    const Interval interval = next->front();
    if (interval.end > covered_to) {
      length += interval.end - std::max(interval.start, covered_to);
      covered_to = interval.end;
    }
    *next = next->subspan(1);
    if (next->empty()) rest.erase(next);
  }
  return length;
}

struct Work {
  Coverage compute;
  Coverage communication;
  Coverage memory;

  void add(const Work& other) {
    compute.add(other.compute);
    communication.add(other.communication);
    memory.add(other.memory);
  }

  Activity measure(std::span<const Interval> pauses) {
    std::optional<Interval> span;
    for (Coverage* coverage : {&compute, &communication, &memory}) {
      coverage->normalize();
      const auto intervals = coverage->intervals();
      if (intervals.empty()) continue;
      const Interval extent = hull(intervals.front(), intervals.back());
      span = hull(span.value_or(extent), extent);
    }
    Coverage paused;
    for (const Interval pause : pauses) {
      if (span && overlap(pause, *span).length() > 0) paused.add(overlap(pause, *span));
    }
    const int64_t busy = union_length({&compute, &communication, &memory});
    const int64_t computing = union_length({&compute});
    const int64_t in_kernels = union_length({&compute, &communication});
    return {.span = span.value_or(Interval{}),
            .compute = computing,
            .communication = union_length({&communication}),
            .exposed_communication = in_kernels - computing,
            .memory = busy - in_kernels,
            .paused = pauses.empty()
                          ? 0
                          : union_length({&compute, &communication, &memory, &paused}) - busy};
  }
};

}  // namespace

void Activity::add_needs(Needs& needs) {
  needs.add(device_work, {Value::start, Value::duration, Ref::device});
  needs.add(Kind::kernel, {Ref::exchange});
}

int64_t recorded_length(const Trace& trace, Interval interval) {
  int64_t length = interval.length();
  for (const Interval pause : trace.pauses)
    length -= std::max<int64_t>(overlap(pause, interval).length(), 0);
  return length;
}

RankActivity measure_activity(const Trace& trace) {
  std::map<int64_t, Work> by_device;
  for (const Kind kind : device_work) {
    const Events& events = trace[kind];
    for (RowIndex row = 0; row < events.size(); ++row) {
      Work& work = by_device[trace.devices[events[Ref::device][row]].physical];
      Coverage* coverage = &work.compute;
      if (kind == Kind::copy || kind == Kind::fill) coverage = &work.memory;
      if (kind == Kind::kernel && is_communication(events, row)) {
        coverage = &work.communication;
      }
      coverage->add({events.start(row), std::max(events.start(row), events.end(row))});
    }
  }

  RankActivity result;
  for (auto& [device, work] : by_device) result.devices[device] = work.measure(trace.pauses);
  if (by_device.size() == 1) {
    result.any_device = result.devices.begin()->second;
  } else {
    Work all;
    for (const auto& [device, work] : by_device) all.add(work);
    result.any_device = all.measure(trace.pauses);
  }
  return result;
}

std::map<int64_t, int64_t> peak_memory(const Trace& trace) {
  const Events& allocations = trace[Kind::allocation];
  std::map<int64_t, std::vector<std::pair<int64_t, int64_t>>> changes;  // time, bytes
  for (RowIndex row = 0; row < allocations.size(); ++row) {
    const int64_t bytes = allocations[Value::bytes][row];
    if (bytes <= 0) continue;
    auto& of_device = changes[trace.devices[allocations[Ref::device][row]].physical];
    of_device.emplace_back(allocations.start(row), bytes);
    // An allocation counts even if the trace ends the instant that it is made.
    of_device.emplace_back(std::max(allocations.end(row), allocations.start(row) + 1), -bytes);
  }

  std::map<int64_t, int64_t> peaks;
  for (auto& [device, of_device] : changes) {
    std::ranges::sort(of_device);
    int64_t live = 0;
    int64_t& peak = peaks[device];
    for (const auto& change : of_device) {
      accumulate(live, change.second);
      peak = std::max(peak, live);
    }
  }
  return peaks;
}

}  // namespace accelkit
