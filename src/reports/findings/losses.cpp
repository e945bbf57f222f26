#include "reports/findings/losses.h"

#include "base/statistics.h"
#include "trace/activity.h"
#include "trace/call_roles.h"
#include "trace/labels.h"

namespace accelkit {
namespace {

// A host takes 5 to 50 us to launch a kernel, and more through Python or under a profiler.
constexpr int64_t short_gap = 200'000;
constexpr int64_t tiny_kernel = 100'000;
constexpr int64_t long_gap = 500'000'000;     // as in nsys
constexpr int64_t long_queueing = 2'000'000;  // a hundred times a launch's latency
constexpr size_t most_occasions = 20'000;

bool blames_copies(Loss loss) {
  return loss == Loss::blocking_copy || loss == Loss::pageable_async ||
         loss == Loss::pageable_rate || loss == Loss::tiny_copies;
}

class Ledger {
 public:
  explicit Ledger(const Trace& trace) : trace_(trace), roles_(trace) {}

  void add_idle(const Idle& idle) {
    // Before a profile's first command, the profiler was starting.
    if (idle.cause == Idle::Cause::profiler || idle.previous == nullptr) return;
    // What led up to the next command was not recorded.
    if (idle.cause == Idle::Cause::unknown && recorded_length(trace_, idle.gap) < idle.gap.length())
      return;
    const bool is_stall = idle.cause == Idle::Cause::stall;
    if (is_stall && idle.stall->cause == Stall::Cause::communication) return;
    if (idle.gap.length() <= short_gap && continues_tiny_copies(idle.previous, *idle.next)) {
      return charge_command(Loss::tiny_copies, idle.time, *idle.next);
    }
    if (is_stall) return charge_stall(idle.time, *idle.stall);
    if (is_between_launches(idle)) {
      const bool is_in_graph = idle.next->call != no_row && idle.next->call == idle.previous->call;
      if (is_in_graph) account_of(Loss::launches).time_in_graphs += idle.time;
      return charge_gap(Loss::launches, idle);
    }

    if (idle.cause == Idle::Cause::queued) {
      if (idle.time >= long_queueing) charge_gap(Loss::held_back, idle);
      return;
    }
    charge_gap(idle.gap.length() >= long_gap ? Loss::long_gap : Loss::slow_host, idle);
  }

  // `time` is how long it ran with nothing beside it.
  void add_copy(const DeviceCommand* previous, const DeviceCommand& copy, int64_t time) {
    if (continues_tiny_copies(previous, copy)) return charge_command(Loss::tiny_copies, time, copy);
    if (!crosses_bus(copy) || is_tiny_copy(copy)) return;
    const bool has_call = copy.call != no_row;
    if (is_pageable(trace_, copy.row)) {
      // The driver stages it through a pinned buffer, which about halves the rate.
      const bool is_async = has_call && roles_.of(copy.call) == CallRole::async_transfer;
      charge_command(is_async ? Loss::pageable_async : Loss::pageable_rate, time / 2, copy);
      time -= time / 2;
    }
    if (has_call && roles_.blocks(copy.call, Kind::copy, copy.row))
      charge_command(Loss::blocking_copy, time, copy);
  }

  Accounts accounts;

 private:
  [[nodiscard]] bool crosses_bus(const DeviceCommand& copy) const {
    const std::string_view direction =
        copy_directions[trace_[Kind::copy][Ref::direction][copy.row]];
    return direction.starts_with("Host-to") ||
           (direction.ends_with("to-Host") && !direction.starts_with("Unified"));
  }

  [[nodiscard]] bool is_tiny_copy(const DeviceCommand& command) const {
    if (command.kind != Kind::copy) return false;
    const int64_t bytes = trace_[Kind::copy][Value::bytes][command.row];
    return bytes != no_value && bytes <= tiny_copy_bytes;
  }

  // The two could have been one. Unified memory's migrations are not the program's to batch.
  [[nodiscard]] bool continues_tiny_copies(const DeviceCommand* previous,
                                           const DeviceCommand& next) const {
    const auto directions = trace_[Kind::copy][Ref::direction];
    return previous != nullptr && is_tiny_copy(next) && is_tiny_copy(*previous) &&
           directions[previous->row] == directions[next.row] &&
           directions[next.row] < unified_to_device;
  }

  static bool is_between_launches(const Idle& idle) {
    const auto is_tiny = [](const DeviceCommand* command) {
      return command->time().length() <= tiny_kernel;
    };
    return idle.gap.length() <= short_gap && !idle.next->is_transfer() && is_tiny(idle.next) &&
           (idle.cause == Idle::Cause::host || is_tiny(idle.previous));
  }

  Account& account_of(Loss loss) { return accounts[static_cast<size_t>(loss)]; }

  // Adds the time, and counts the event if this account has not been charged for it yet.
  void charge(Loss loss, int64_t time, Kind kind, RowIndex row, Interval occasion) {
    static_assert(static_cast<size_t>(Loss::count_) <= 16);
    const Events& events = trace_[kind];
    Account& account = account_of(loss);
    account.time += time;
    account.time_by_name.resize(trace_.names.size());
    if (kind != Kind::graph) account.time_by_name[events[Ref::name][row]] += time;

    std::vector<uint16_t>& charged = charged_[static_cast<size_t>(kind)];
    charged.resize(events.size());
    const auto bit = static_cast<uint16_t>(1U << static_cast<unsigned>(loss));
    if ((charged[row] & bit) != 0) return;
    charged[row] |= bit;
    ++account.count;
    // Between launches the host is in the next launch, which says nothing.
    account.may_lie_in_calls = kind != Kind::call && loss != Loss::launches;
    accumulate(account.work_time, events.duration(row));
    if (kind == Kind::copy)
      accumulate(account.bytes, std::max<int64_t>(events[Value::bytes][row], 0));
    if (occasion.length() > account.longest.length()) account.longest = occasion;
    if (account.first_occasions.size() == most_occasions) return;
    account.first_occasions.push_back(occasion);
    if (blames_copies(loss)) account.their_copies.push_back(events[Ref::name][row]);
  }

  void charge_gap(Loss loss, const Idle& idle) {
    charge(loss, idle.time, idle.next->kind, idle.next->row, idle.gap);
    if (idle.cause == Idle::Cause::unknown) account_of(loss).guessed_time += idle.time;
  }

  void charge_command(Loss loss, int64_t time, const DeviceCommand& command) {
    const Events& calls = trace_[Kind::call];
    const Interval launch = command.call == no_row
                                ? Interval{}
                                : Interval{calls.start(command.call), calls.end(command.call)};
    charge(loss, time, command.kind, command.row, launch);
  }

  void charge_stall(int64_t time, const Stall& stall) {
    switch (stall.cause) {
      case Stall::Cause::blocking_copy:
        return charge(Loss::blocking_copy, time, Kind::copy, stall.transfer, stall.time);
      case Stall::Cause::pageable_copy:
        return charge(Loss::pageable_async, time, Kind::copy, stall.transfer, stall.time);
      case Stall::Cause::blocking_fill:
        return charge(Loss::blocking_fill, time, Kind::call, stall.call, stall.time);
      case Stall::Cause::allocation:
        return charge(Loss::allocation, time, Kind::call, stall.call, stall.time);
      default:
        return charge(Loss::sync, time, Kind::call, stall.call, stall.time);
    }
  }

  const Trace& trace_;
  CallRoles roles_;
  std::array<std::vector<uint16_t>, kind_count> charged_;  // for each event, a bit for each Loss
};

void add_copies(const Lane& lane, Interval window, Ledger& ledger) {
  int64_t covered_to = window.start;
  for (size_t i = 0; i < lane.size(); ++i) {
    if (lane[i].kind == Kind::copy) {
      const int64_t next_start = i + 1 < lane.size() ? lane[i + 1].start : window.end;
      const int64_t alone =
          overlap_length(lane[i].time(), {covered_to, std::min(next_start, window.end)});
      if (alone > 0) ledger.add_copy(i > 0 ? &lane[i - 1] : nullptr, lane[i], alone);
    }
    covered_to = std::max(covered_to, lane[i].end);
  }
}

}  // namespace

void add_loss_needs(Needs& needs) {
  IdleSplitter::add_needs(needs);
  needs.add(transfer_kinds, {Ref::name}).add(Kind::kernel, {Ref::name});
  needs.add(Kind::copy, {Value::bytes, Ref::direction});
}

Accounts account_for_losses(const Trace& trace, const Lanes& devices, Interval window) {
  size_t most_commands = 0;
  for (const auto& [device, lane] : devices) most_commands = std::max(most_commands, lane.size());
  const IdleSplitter splitter(trace, devices);
  Accounts worst;
  for (const auto& [device, lane] : devices) {
    if (lane.size() < most_commands / 10) continue;  // a device that is hardly used is not starved
    Ledger ledger(trace);
    splitter.split(lane, window, [&](const Idle& idle) { ledger.add_idle(idle); });
    add_copies(lane, window, ledger);
    for (size_t i = 0; i < worst.size(); ++i) {
      if (ledger.accounts[i].time <= worst[i].time) continue;
      worst[i] = std::move(ledger.accounts[i]);
      worst[i].device = device;
    }
  }
  return worst;
}

}  // namespace accelkit
