#include "analysis/commands.h"

#include "analysis/launches.h"
#include "analysis/work_order.h"

namespace accelkit {
namespace {

// By kind.
std::array<Column<RowIndex>, kind_count> calls_of_work(const Trace& trace) {
  const LaunchIndex launches(trace);
  std::array<Column<RowIndex>, kind_count> calls;
  for (const Kind kind : device_work) calls[static_cast<size_t>(kind)] = launches.calls_of(kind);
  return calls;
}

}  // namespace

void add_command_needs(Needs& needs) {
  LaunchIndex::add_needs(needs, device_work);
  needs.add(device_work, {Value::start, Value::duration, Ref::device});
}

Lanes commands_by_device(const Trace& trace) {
  std::vector<size_t> counts(trace.devices.size());
  for (const Kind kind : device_work) {
    for (const uint32_t device : trace[kind][Ref::device]) ++counts[device];
  }
  Lanes lanes;
  std::vector<Lane*> lane_of(counts.size());
  for (size_t device = 0; device < counts.size(); ++device) {
    if (counts[device] == 0) continue;
    lane_of[device] = &lanes[trace.devices[device].physical];
    lane_of[device]->reserve(lane_of[device]->capacity() + counts[device]);
  }

  const auto calls = calls_of_work(trace);
  for_each_work_by_start(trace, [&](Kind kind, RowIndex row) {
    const auto [start, end] = work_time(trace[kind], row);
    lane_of[trace[kind][Ref::device][row]]->push_back(
        {start, end, row, calls[static_cast<size_t>(kind)][row], kind});
  });
  return lanes;
}

Lanes split_by_stream(const Trace& trace, const Lane& device) {
  Lanes streams;
  for (const DeviceCommand& command : device) {
    streams[trace[command.kind][Value::stream][command.row]].push_back(command);
  }
  return streams;
}

Interval span_of(const Lane& lane) {
  return {lane.front().start, std::ranges::max(lane, {}, &DeviceCommand::end).end};
}

}  // namespace accelkit
