#include "trace/commands.h"

#include "trace/launches.h"

namespace accelkit {
namespace {

// The commands before `first_new` are in order already, and the others mostly.
void merge_new(Lane& lane, size_t first_new) {
  const auto by_start = [](const DeviceCommand& a, const DeviceCommand& b) {
    return a.start < b.start;
  };
  const auto middle = lane.begin() + static_cast<ptrdiff_t>(first_new);
  if (!std::is_sorted(middle, lane.end(), by_start)) std::stable_sort(middle, lane.end(), by_start);
  std::inplace_merge(lane.begin(), middle, lane.end(), by_start);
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

  const LaunchIndex launches(trace);
  for (const Kind kind : device_work) {
    const Events& events = trace[kind];
    if (events.empty()) continue;
    std::map<int64_t, size_t> sizes_before;
    for (const auto& [device, lane] : lanes) sizes_before[device] = lane.size();
    const Column<RowIndex> calls = launches.calls_of(kind);
    for (RowIndex row = 0; row < events.size(); ++row) {
      const int64_t start = events.start(row);
      lane_of[events[Ref::device][row]]->push_back(
          {start, std::max(start, events.end(row)), row, calls[row], kind});
    }
    for (auto& [device, lane] : lanes) merge_new(lane, sizes_before[device]);
  }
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
