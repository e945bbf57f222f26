#include "analysis/activity.h"

#include "analysis/activity_sweep.h"
#include "model/slices.h"

namespace accelkit {

void Activity::add_needs(Needs& needs) {
  add_device_needs(needs);
  needs.add(Kind::kernel, {Ref::exchange});
}

RankActivity measure_activity(const StoredTrace& trace) {
  const Devices devices = survey_devices(trace);
  if (devices.empty()) return {};
  std::map<int64_t, ActivitySweep> sweeps;
  Interval whole = devices.begin()->second.span;
  for (const auto& [device, work] : devices) {
    sweeps.try_emplace(device, std::array{work.span}, trace.pauses);
    whole = hull(whole, work.span);
  }
  ActivitySweep all(std::array{whole}, trace.pauses);
  const bool has_several = sweeps.size() > 1;
  const std::vector<ActivitySweep*> sweep_of = by_device_index(trace, sweeps);

  Needs needs;
  Activity::add_needs(needs);
  for_each_slice(trace, needs, [&](const Slice& slice) {
    for_each_by_start(slice, device_work, [&](Kind kind, RowIndex row) {
      const WorkSort sort = sort_of_work(slice, kind, row);
      const Interval time = work_time(slice[kind], row);
      all.add(sort, time);
      if (has_several) sweep_of[slice[kind][Ref::device][row]]->add(sort, time);
    });
  });

  RankActivity result{{}, all.activities()[0]};
  for (const auto& [device, sweep] : sweeps)
    result.devices[device] = has_several ? sweep.activities()[0] : result.any_device;
  return result;
}

}  // namespace accelkit
