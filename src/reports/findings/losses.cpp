#include "reports/findings/losses.h"

#include "base/statistics.h"
#include "analysis/activity.h"
#include "analysis/call_roles.h"
#include "model/labels.h"

namespace accelkit {
namespace {

// A host takes 5 to 50 us to launch a kernel, and more through Python or under a profiler.
constexpr int64_t short_gap = 200'000;
constexpr int64_t tiny_kernel = 100'000;
constexpr int64_t long_gap = 500'000'000;     // as in nsys
constexpr int64_t long_queueing = 2'000'000;  // a hundred times a launch's latency

// Whether `next` is the first command of a step. Either command may be null.
bool opens_step(const Trace& trace, const Steps& steps, const DeviceCommand* previous,
                const DeviceCommand* next) {
  const auto step_of = [&](const DeviceCommand* command) {
    return command != nullptr ? steps.index_at(launch_time(trace, *command)) : steps.list.size();
  };
  const size_t step = step_of(next);
  return step < steps.list.size() && step != step_of(previous);
}

// A recording's first step begins with an empty device, so its first command waits even where later
// steps hide that wait behind the step before. It is blamed for no more than a later step waits.
Interval judged_time(const Trace& trace, const Lane& lane, const SteadyState& steady) {
  Interval window = overlap(steady.window, steady.steps.time_with(lane));
  if (steady.step_count() < 2 || lane.front().start <= window.start) return window;
  int64_t longest = 0;
  const DeviceCommand* previous = &lane.front();
  for (const DeviceCommand& next : lane) {
    const int64_t gap = next.start - previous->end;
    if (gap > longest && opens_step(trace, steady.steps, previous, &next)) longest = gap;
    if (next.end >= previous->end) previous = &next;
  }
  return overlap(window, {lane.front().start - longest, window.end});
}

class Ledger {
 public:
  Ledger(const Trace& trace, const Steps& steps) : trace_(trace), steps_(steps), roles_(trace) {}

  void add_idle(const Idle& idle) {
    if (idle.cause == Idle::Cause::profiler) return;
    // At an edge of the recording or of a pause, the device may have run work that was not
    // recorded.
    const bool is_at_edge = idle.previous == nullptr || idle.next == nullptr;
    if (idle.cause == Idle::Cause::unknown &&
        (is_at_edge || recorded_length(trace_, idle.gap) < idle.gap.length()))
      return;
    const bool is_stall = idle.cause == Idle::Cause::stall;
    if (is_stall && idle.stall->cause == Stall::Cause::communication) return;
    if (!is_at_edge && idle.gap.length() <= short_gap &&
        continues_tiny_copies(idle.previous, *idle.next)) {
      return charge_command(IdleReason::tiny_copies, idle.time, *idle.next);
    }
    if (is_stall) return charge_stall(idle.time, *idle.stall);
    if (!is_at_edge && is_between_launches(idle)) {
      const bool is_in_graph = idle.next->call != no_row && idle.next->call == idle.previous->call;
      if (is_in_graph) account_of(IdleReason::launches).time_in_graphs += idle.time;
      return charge_command(IdleReason::launches, idle.time, *idle.next);
    }

    if (idle.cause == Idle::Cause::queued) {
      if (idle.time >= long_queueing) charge_gap(IdleReason::held_back, idle);
      return;
    }
    charge_gap(idle.gap.length() >= long_gap ? IdleReason::long_gap : IdleReason::slow_host, idle);
  }

  // `time` is how long it ran with nothing beside it.
  void add_copy(const DeviceCommand* previous, const DeviceCommand& copy, int64_t time) {
    if (continues_tiny_copies(previous, copy)) return charge_command(IdleReason::tiny_copies, time, copy);
    if (is_tiny_copy(copy)) return;
    if (direction_of(copy) == "Peer-to-Peer")
      return charge_command(IdleReason::exposed_copies, time, copy);
    if (!crosses_bus(copy)) return;
    const bool has_call = copy.call != no_row;
    const bool blocks = has_call && roles_.blocks(copy.call, Kind::copy, copy.row);
    if (!is_pageable(trace_, copy.row)) {
      if (!blocks) charge_command(IdleReason::exposed_copies, time, copy);
    } else {
      // The driver stages it through a pinned buffer, which about halves the rate.
      const bool is_async = has_call && roles_.of(copy.call) == CallRole::async_transfer;
      charge_command(is_async ? IdleReason::pageable_async : IdleReason::pageable_rate, time / 2, copy);
      time -= time / 2;
    }
    if (blocks) charge_command(IdleReason::blocking_copy, time, copy);
  }

  Accounts accounts;

 private:
  [[nodiscard]] std::string_view direction_of(const DeviceCommand& copy) const {
    return copy_directions[trace_[Kind::copy][Ref::direction][copy.row]];
  }

  [[nodiscard]] bool crosses_bus(const DeviceCommand& copy) const {
    const std::string_view direction = direction_of(copy);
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

  Account& account_of(IdleReason loss) { return accounts[static_cast<size_t>(loss)]; }

  // Adds the time, and counts the event if this account has not been charged for it yet.
  void charge(IdleReason loss, int64_t time, Kind kind, RowIndex row) {
    static_assert(static_cast<size_t>(IdleReason::count_) <= 16);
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
    accumulate(account.work_time, events.duration(row));
    if (kind == Kind::copy)
      accumulate(account.bytes, std::max<int64_t>(events[Value::bytes][row], 0));
  }

  void add_occasion(IdleReason loss, Interval time, double cost) {
    if (time.length() > 0) account_of(loss).occasions.add({time, cost});
  }

  void charge_gap(IdleReason loss, const Idle& idle) {
    Account& account = account_of(loss);
    if (idle.next != nullptr) {
      charge(loss, idle.time, idle.next->kind, idle.next->row);
    } else {
      account.time += idle.time;
      ++account.count;
    }
    account.may_lie_in_calls = true;
    if (idle.gap.length() > account.longest.length()) account.longest = idle.gap;
    if (idle.cause == Idle::Cause::unknown) account.guessed_time += idle.time;
    if (opens_step(trace_, steps_, idle.previous, idle.next))
      account.time_before_steps += idle.time;

    // The host's own lateness lies between its stalls, which other accounts pay for.
    const Interval late = idle.cause == Idle::Cause::host ? idle.late : idle.gap;
    int64_t running = 0;
    for_each_uncovered(late, idle.stalls, &Stall::time,
                       [&](Interval part) { running += part.length(); });
    for_each_uncovered(late, idle.stalls, &Stall::time, [&](Interval part) {
      add_occasion(loss, part,
                   static_cast<double>(idle.time) * static_cast<double>(part.length()) /
                       static_cast<double>(running));
    });
  }

  // The place of such a cost is where the command was launched, however much later it ran.
  void charge_command(IdleReason loss, int64_t time, const DeviceCommand& command) {
    charge(loss, time, command.kind, command.row);
    // A kernel's call is always a launch, which says nothing.
    account_of(loss).may_lie_in_calls = command.is_transfer();
    if (command.call == no_row) return;
    const Events& calls = trace_[Kind::call];
    add_occasion(loss, {calls.start(command.call), calls.end(command.call)},
                 static_cast<double>(time));
  }

  static IdleReason loss_of(const Stall& stall) {
    switch (stall.cause) {
      case Stall::Cause::blocking_copy:
        return IdleReason::blocking_copy;
      case Stall::Cause::pageable_copy:
        return IdleReason::pageable_async;
      case Stall::Cause::blocking_fill:
        return IdleReason::blocking_fill;
      case Stall::Cause::allocation:
        return IdleReason::allocation;
      default:
        return IdleReason::sync;
    }
  }

  void charge_stall(int64_t time, const Stall& stall) {
    const IdleReason loss = loss_of(stall);
    const bool is_copy = loss == IdleReason::blocking_copy || loss == IdleReason::pageable_async;
    charge(loss, time, is_copy ? Kind::copy : Kind::call, is_copy ? stall.transfer : stall.call);
    account_of(loss).may_lie_in_calls = is_copy;
    add_occasion(loss, stall.time, static_cast<double>(time));
  }

  const Trace& trace_;
  const Steps& steps_;
  CallRoles roles_;
  std::array<std::vector<uint16_t>, kind_count> charged_;  // for each event, a bit for each IdleReason
};

// Charges each instant at which copies run and no kernel does to the copy that started first.
void add_copies(const Lane& lane, Interval window, Ledger& ledger) {
  int64_t covered_to = window.start;  // The copies so far, and the kernels before `next_kernel`.
  auto next_kernel = lane.begin();
  for (size_t i = 0; i < lane.size(); ++i) {
    if (lane[i].kind != Kind::copy) continue;
    const int64_t end = std::min(lane[i].end, window.end);
    int64_t alone = 0;
    for (; next_kernel != lane.end() && next_kernel->start < end; ++next_kernel) {
      if (next_kernel->is_transfer()) continue;
      alone += overlap_length(lane[i].time(), {covered_to, next_kernel->start});
      covered_to = std::max(covered_to, next_kernel->end);
    }
    alone += overlap_length(lane[i].time(), {covered_to, end});
    covered_to = std::max(covered_to, end);
    if (alone > 0) ledger.add_copy(i > 0 ? &lane[i - 1] : nullptr, lane[i], alone);
  }
}

}  // namespace

void add_loss_needs(Needs& needs) {
  IdleSplitter::add_needs(needs);
  needs.add(transfer_kinds, {Ref::name}).add(Kind::kernel, {Ref::name});
  needs.add(Kind::copy, {Value::bytes, Ref::direction});
  needs.add(Kind::range, {Ref::style});
}

Accounts account_for_losses(const Trace& trace, const Lanes& devices, const SteadyState& steady) {
  size_t most_commands = 0;
  for (const auto& [device, lane] : devices) most_commands = std::max(most_commands, lane.size());
  const IdleSplitter splitter(trace, devices);
  Accounts worst;
  for (const auto& [device, lane] : devices) {
    if (lane.size() < most_commands / 10) continue;  // a device that is hardly used is not starved
    const Interval window = judged_time(trace, lane, steady);
    Ledger ledger(trace, steady.steps);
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
