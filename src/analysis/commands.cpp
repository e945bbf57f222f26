#include "analysis/commands.h"

#include "analysis/launches.h"

namespace accelkit {
namespace {

void fill_commands(const Slice& slice, const SliceLaunches& launches, Kind kind,
                   std::span<const RowIndex> places, std::span<DeviceCommand> commands) {
  const Events& work = slice[kind];
  const Events& calls = slice[Kind::call];
  const auto starts = work[Value::start];
  const auto durations = work[Value::duration];
  const auto sizes = work[Value::bytes];
  const auto ids = work[Ref::id];
  const auto devices = work[Ref::device];
  const auto names = work[Ref::name];
  const auto directions = work[Ref::direction];
  for (const RowIndex row : slice.rows(kind)) {
    DeviceCommand& command = commands[places[row]];
    const int64_t start = starts[row];
    const RowIndex call = launches.call_of(kind, row);
    const bool has_call = call != no_row;
    command.start = start;
    command.end = start + std::max<int64_t>(durations[row], 0);
    command.launch.start = has_call ? calls.start(call) : start;
    command.launch.end = has_call ? calls.end(call) : start;
    command.bytes = sizes.empty() ? no_value : sizes[row];
    command.id = ids[row];
    command.call = has_call ? calls[Ref::id][call] : no_row;
    command.thread = has_call ? calls[Ref::thread][call] : 0;
    command.device = devices[row];
    command.name = names.empty() ? 0 : names[row];
    command.row = row;
    command.kind = kind;
    command.sort = sort_of_work(slice, kind, row);
    command.direction = directions.empty() ? 0 : static_cast<uint8_t>(directions[row]);
  }
}

}  // namespace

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
  std::vector<DeviceCommand> commands(count);
  // Each kind is filled in by itself, at the places that its rows have in the order of start.
  std::array<Column<RowIndex>, device_work.size()> places;
  for (const Kind kind : device_work)
    places.at(static_cast<size_t>(kind)).resize(slice[kind].size());
  RowIndex next = 0;
  for_each_by_start(slice, device_work, [&](Kind kind, RowIndex row) {
    places[static_cast<size_t>(kind)][row] = next++;
  });
  for (const Kind kind : device_work)
    fill_commands(slice, launches, kind, places.at(static_cast<size_t>(kind)), commands);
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
