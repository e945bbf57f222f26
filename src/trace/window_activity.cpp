#include "trace/window_activity.h"

#include "trace/activity_sweep.h"
#include "trace/collectives.h"

namespace accelkit {
namespace {

struct HostWork {
  Interval time;
  WorkSort sort;
};

// By start. With no device, PyTorch's operators are the computation, and Gloo communicates beside
// them.
std::vector<HostWork> host_work(const Trace& trace, bool has_devices) {
  std::vector<HostWork> work;
  const Events& calls = trace[Kind::communication];
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (holds_host(trace, row))
      work.push_back({{calls.start(row), calls.end(row)}, WorkSort::communication});
  }
  const Events& ranges = trace[Kind::range];
  for (RowIndex row = 0; !has_devices && row < ranges.size(); ++row) {
    if (trace.name(Kind::range, row).starts_with("aten::"))
      work.push_back({{ranges.start(row), ranges.end(row)}, WorkSort::compute});
  }
  std::sort(work.begin(), work.end(),
            [](const HostWork& a, const HostWork& b) { return a.time.start < b.time.start; });
  return work;
}

std::vector<Activity> activity_of(const Trace& trace, std::span<const DeviceCommand> lane,
                                  std::span<const HostWork> on_host,
                                  std::span<const Interval> windows) {
  ActivitySweep sweep(windows, trace.pauses);
  auto host = on_host.begin();
  for (const DeviceCommand& command : lane) {
    for (; host != on_host.end() && host->time.start < command.start; ++host)
      sweep.add(host->sort, host->time);
    sweep.add(sort_of_work(trace, command.kind, command.row), command.time());
  }
  for (; host != on_host.end(); ++host) sweep.add(host->sort, host->time);
  return sweep.activities();
}

void add_share(Activity& sum, const Activity& part, int64_t parts) {
  sum.span = part.span;
  sum.compute += part.compute / parts;
  sum.communication += part.communication / parts;
  sum.exposed_communication += part.exposed_communication / parts;
  sum.memory += part.memory / parts;
  sum.paused += part.paused / parts;
}

}  // namespace

void add_window_activity_needs(Needs& needs) {
  Activity::add_needs(needs);
  needs.add(Kind::range, {Value::start, Value::duration, Ref::name});
  needs.add(Kind::communication, {Value::start, Value::duration, Ref::name, Ref::exchange});
}

std::vector<Activity> activity_in(const Trace& trace, const Lanes& devices,
                                  std::span<const Interval> windows) {
  const std::vector<HostWork> on_host = host_work(trace, !devices.empty());
  if (devices.empty()) return activity_of(trace, {}, on_host, windows);

  // Work of no known device, such as a copy within the host, does not make one more device.
  const bool skips_unknown = devices.size() > 1 && devices.contains(no_value);
  std::vector<Activity> activities(windows.size());
  for (const auto& [device, lane] : devices) {
    if (skips_unknown && device == no_value) continue;
    const std::vector<Activity> parts = activity_of(trace, lane, on_host, windows);
    for (size_t i = 0; i < windows.size(); ++i)
      add_share(activities[i], parts[i], std::ssize(devices) - (skips_unknown ? 1 : 0));
  }
  return activities;
}

}  // namespace accelkit
