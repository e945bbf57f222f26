#include "analysis/window_activity.h"

#include "analysis/activity_sweep.h"
#include "analysis/collectives.h"

namespace accelkit {
namespace {

struct HostWork {
  Interval time;
  WorkSort sort;
  NameId name = 0;
};

// By start. With no device, PyTorch's operators are the computation, and Gloo communicates beside
// them.
std::vector<HostWork> host_work(const Trace& trace, bool has_devices) {
  std::vector<HostWork> work;
  const Events& calls = trace[Kind::communication];
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (holds_host(trace, row))
      work.push_back(
          {{calls.start(row), calls.end(row)}, WorkSort::communication, calls[Ref::name][row]});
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

void add_exposed_by_name(const Trace& trace, std::span<const DeviceCommand> lane,
                         std::span<const HostWork> on_host, Interval window,
                         std::vector<int64_t>& times) {
  std::vector<HostWork> communication;
  IntervalSet computing;
  const auto add = [&](const HostWork& work) {
    if (work.sort == WorkSort::compute) computing.add(work.time);
    if (work.sort == WorkSort::communication) communication.push_back(work);
  };
  for (const HostWork& work : on_host) add(work);
  for (const DeviceCommand& command : lane) {
    const bool is_kernel = command.kind == Kind::kernel;
    add({command.time(), sort_of_work(trace, command.kind, command.row),
         is_kernel ? trace[Kind::kernel][Ref::name][command.row] : 0});
  }
  std::ranges::stable_sort(communication, {}, [](const HostWork& work) { return work.time.start; });
  const OverlapIndex hidden(std::move(computing));
  for (const HostWork& work : communication) {
    const Interval time = overlap(work.time, window);
    times[work.name] += time.length() - hidden.length_in(time);
    window.start = std::max(window.start, time.end);
  }
}

// Work of no known device, such as a copy within the host, does not make one more device. A rank
// without devices has one empty lane.
std::vector<std::span<const DeviceCommand>> lanes_to_average(const Lanes& devices) {
  std::vector<std::span<const DeviceCommand>> lanes;
  for (const auto& [device, lane] : devices) {
    if (device != no_value || devices.size() == 1) lanes.emplace_back(lane);
  }
  if (lanes.empty()) lanes.emplace_back();
  return lanes;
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
  const auto lanes = lanes_to_average(devices);
  std::vector<Activity> activities(windows.size());
  for (const auto& lane : lanes) {
    const std::vector<Activity> parts = activity_of(trace, lane, on_host, windows);
    for (size_t i = 0; i < windows.size(); ++i)
      add_share(activities[i], parts[i], std::ssize(lanes));
  }
  return activities;
}

std::vector<int64_t> exposed_communication_by_name(const Trace& trace, const Lanes& devices,
                                                   Interval window) {
  const std::vector<HostWork> on_host = host_work(trace, !devices.empty());
  const auto lanes = lanes_to_average(devices);
  std::vector<int64_t> times(trace.names.size());
  for (const auto& lane : lanes) add_exposed_by_name(trace, lane, on_host, window, times);
  for (int64_t& time : times) time /= std::ssize(lanes);
  return times;
}

}  // namespace accelkit
