#include "trace/activity.h"

#include <algorithm>

#include "base/statistics.h"
#include "trace/communication.h"

namespace accelkit {

void WorkCoverage::add(const Trace& trace, Kind kind, RowIndex row, Interval time) {
  if (kind == Kind::copy || kind == Kind::fill) return memory.add(time);
  const bool communicates = kind == Kind::kernel && is_communication(trace[kind], row);
  (communicates ? communication : compute).add(time);
}

void WorkCoverage::add(const WorkCoverage& other) {
  compute.add(other.compute);
  communication.add(other.communication);
  memory.add(other.memory);
}

void WorkCoverage::reserve_for(const Trace& trace) {
  compute.reserve(size_t{trace[Kind::kernel].size()} + trace[Kind::graph].size());
  memory.reserve(size_t{trace[Kind::copy].size()} + trace[Kind::fill].size());
}

Interval WorkCoverage::normalize() {
  std::optional<Interval> span;
  for (IntervalSet* set : {&compute, &communication, &memory}) {
    set->normalize();
    const auto intervals = set->intervals();
    if (intervals.empty()) continue;
    const Interval extent = hull(intervals.front(), intervals.back());
    span = hull(span.value_or(extent), extent);
  }
  return span.value_or(Interval{});
}

Activity WorkCoverage::measure(Interval span, std::span<const Interval> pauses) const {
  const auto kernels = compute.intervals();
  const auto exchanges = communication.intervals();
  const auto transfers = memory.intervals();
  const int64_t computing = union_length({kernels}, span);
  const int64_t in_kernels =
      exchanges.empty() ? computing : union_length({kernels, exchanges}, span);
  const int64_t busy =
      transfers.empty() ? in_kernels : union_length({kernels, exchanges, transfers}, span);
  return {.span = span,
          .compute = computing,
          .communication = union_length({exchanges}, span),
          .exposed_communication = in_kernels - computing,
          .memory = busy - in_kernels,
          .paused = pauses.empty()
                        ? 0
                        : union_length({kernels, exchanges, transfers, pauses}, span) - busy};
}

void Activity::add_needs(Needs& needs) {
  needs.add(device_work, {Value::start, Value::duration, Ref::device});
  needs.add(Kind::kernel, {Ref::exchange});
}

int64_t recorded_length(const Trace& trace, Interval interval) {
  int64_t length = interval.length();
  for (const Interval pause : trace.pauses) length -= overlap_length(pause, interval);
  return length;
}

RankActivity measure_activity(const Trace& trace) {
  std::map<int64_t, WorkCoverage> by_device;
  for (const Kind kind : device_work) {
    const Events& events = trace[kind];
    for (RowIndex row = 0; row < events.size(); ++row) {
      const auto [work, is_new] =
          by_device.try_emplace(trace.devices[events[Ref::device][row]].physical);
      if (is_new && by_device.size() == 1) work->second.reserve_for(trace);
      work->second.add(trace, kind, row,
                       {events.start(row), std::max(events.start(row), events.end(row))});
    }
  }

  RankActivity result;
  for (auto& [device, work] : by_device)
    result.devices[device] = work.measure(work.normalize(), trace.pauses);
  if (by_device.size() == 1) {
    result.any_device = result.devices.begin()->second;
  } else {
    WorkCoverage all;
    for (const auto& [device, work] : by_device) all.add(work);
    result.any_device = all.measure(all.normalize(), trace.pauses);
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
