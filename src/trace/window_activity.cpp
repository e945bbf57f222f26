#include "trace/window_activity.h"

#include "trace/collectives.h"

namespace accelkit {
namespace {

WorkCoverage host_communication(const Trace& trace) {
  const Events& calls = trace[Kind::communication];
  WorkCoverage work;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (calls.duration(row) > 0 && holds_host(trace, row)) {
      work.communication.add({calls.start(row), calls.end(row)});
    }
  }
  return work;
}

// With no device, PyTorch's operators are the computation, and Gloo communicates beside them.
void add_operators(const Trace& trace, WorkCoverage& work) {
  const Events& ranges = trace[Kind::range];
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    if (ranges.duration(row) > 0 && trace.name(Kind::range, row).starts_with("aten::")) {
      work.compute.add({ranges.start(row), ranges.end(row)});
    }
  }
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
  WorkCoverage on_host = host_communication(trace);
  if (devices.empty()) add_operators(trace, on_host);
  std::vector<Activity> activities(windows.size());
  const auto add_device = [&](std::span<const DeviceCommand> lane) {
    WorkCoverage work = on_host;
    work.reserve_for(trace);
    for (const DeviceCommand& command : lane)
      work.add(trace, command.kind, command.row, command.time());
    work.normalize();
    for (size_t i = 0; i < windows.size(); ++i) {
      add_share(activities[i], work.measure(windows[i], trace.pauses),
                std::max<int64_t>(std::ssize(devices), 1));
    }
  };
  for (const auto& [device, lane] : devices) add_device(lane);
  if (devices.empty()) add_device({});
  return activities;
}

}  // namespace accelkit
