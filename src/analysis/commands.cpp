#include "analysis/commands.h"

#include "analysis/launches.h"

namespace accelkit {

SliceLaunches::SliceLaunches(const Slice& slice) {
  const LaunchIndex index(slice);
  for (const Kind kind : device_work) calls_.at(static_cast<size_t>(kind)) = index.calls_of(kind);
}

void add_command_needs(Needs& needs) {
  LaunchIndex::add_needs(needs, device_work);
  add_device_needs(needs);
  needs.add(device_work, {Ref::id}).add(Kind::call, {Ref::id});
  needs.add(transfer_kinds, {Ref::name}).add(Kind::kernel, {Ref::name, Ref::exchange});
}

std::vector<DeviceCommand> commands_of(const Slice& slice, const SliceLaunches& launches) {
  size_t count = 0;
  for (const Kind kind : device_work) count += slice.own(kind).size();
  std::vector<DeviceCommand> commands;
  commands.reserve(count);
  const Events& calls = slice[Kind::call];
  for_each_by_start(slice, device_work, [&](Kind kind, RowIndex row) {
    const Events& work = slice[kind];
    const auto [start, end] = work_time(work, row);
    const RowIndex call = launches.call_of(kind, row);
    const bool has_call = call != no_row;
    commands.push_back({.start = start,
                        .end = end,
                        .launch = has_call ? calls.time(call) : Interval{start, start},
                        .bytes = work[Value::bytes].empty() ? no_value : work[Value::bytes][row],
                        .id = work[Ref::id][row],
                        .call = has_call ? calls[Ref::id][call] : no_row,
                        .thread = has_call ? calls[Ref::thread][call] : 0,
                        .device = work[Ref::device][row],
                        .name = work.fields().has(Ref::name) ? work[Ref::name][row] : 0,
                        .row = row,
                        .kind = kind,
                        .sort = sort_of_work(slice, kind, row),
                        .direction = static_cast<uint8_t>(
                            work[Ref::direction].empty() ? 0 : work[Ref::direction][row])});
  });
  return commands;
}

void for_each_command(const StoredTrace& trace,
                      const std::function<void(std::span<const DeviceCommand>)>& visit) {
  if (!trace.has_any(device_work)) return;
  Needs needs;
  add_command_needs(needs);
  if (trace[Kind::graph].fields().has(Ref::name)) needs.add(Kind::graph, {Ref::name});
  scan_slices(trace, needs, [&](const Slice& slice, Turn& turn) {
    const std::vector<DeviceCommand> commands = commands_of(slice, SliceLaunches(slice));
    turn.wait();
    visit(commands);
  });
}

}  // namespace accelkit
