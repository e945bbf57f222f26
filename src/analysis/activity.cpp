#include "analysis/activity.h"

#include "analysis/activity_sweep.h"
#include "analysis/work_order.h"

namespace accelkit {
namespace {

// From the first start to the last end, by Device::physical.
std::map<int64_t, Interval> spans_of_devices(const Trace& trace) {
  std::vector<std::optional<Interval>> by_index(trace.devices.size());
  for (const Kind kind : device_work) {
    for (RowIndex row = 0; row < trace[kind].size(); ++row) {
      const Interval time = work_time(trace[kind], row);
      std::optional<Interval>& span = by_index[trace[kind][Ref::device][row]];
      span = hull(span.value_or(time), time);
    }
  }
  std::map<int64_t, Interval> spans;
  for (size_t i = 0; i < by_index.size(); ++i) {
    const std::optional<Interval>& part = by_index[i];
    if (!part) continue;
    Interval& span = spans.try_emplace(trace.devices[i].physical, *part).first->second;
    span = hull(span, *part);
  }
  return spans;
}

}  // namespace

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
  const std::map<int64_t, Interval> spans = spans_of_devices(trace);
  if (spans.empty()) return {};
  std::map<int64_t, ActivitySweep> sweeps;
  Interval whole = spans.begin()->second;
  for (const auto& [device, span] : spans) {
    sweeps.try_emplace(device, std::array{span}, trace.pauses);
    whole = hull(whole, span);
  }
  ActivitySweep all(std::array{whole}, trace.pauses);
  for_each_work_by_start(trace, [&](Kind kind, RowIndex row) {
    const WorkSort sort = sort_of_work(trace, kind, row);
    const Interval time = work_time(trace[kind], row);
    all.add(sort, time);
    if (sweeps.size() > 1)
      sweeps.at(trace.devices[trace[kind][Ref::device][row]].physical).add(sort, time);
  });

  RankActivity result{{}, all.activities()[0]};
  for (const auto& [device, sweep] : sweeps)
    result.devices[device] = sweeps.size() > 1 ? sweep.activities()[0] : result.any_device;
  return result;
}

}  // namespace accelkit
