#include "analysis/stalls.h"

#include "analysis/call_roles.h"
#include "analysis/collectives.h"

namespace accelkit {
namespace {

using Cause = Stall::Cause;

std::optional<Cause> cause_of(const Trace& trace, const DeviceCommand& command, CallRoles& roles) {
  if (!command.is_transfer() || command.call == no_row) return std::nullopt;
  const bool blocks = roles.blocks(command.call, command.kind, command.row);
  if (command.kind == Kind::fill) {
    if (blocks && sets_host_visible_memory(trace, command.row)) return Cause::blocking_fill;
  } else if (blocks) {
    return Cause::blocking_copy;
  } else if (roles.of(command.call) == CallRole::async_transfer &&
             is_pageable(trace, command.row)) {
    return Cause::pageable_copy;
  }
  return std::nullopt;
}

void keep_outermost(Column<Stall>& stalls) {
  const auto before = [](const Stall& a, const Stall& b) {
    return std::pair(a.time.start, b.time.end) < std::pair(b.time.start, a.time.end);
  };
  // They are mostly two runs that are each in order: the calls, and the transfers.
  const auto rest = std::is_sorted_until(stalls.begin(), stalls.end(), before);
  if (!std::is_sorted(rest, stalls.end(), before)) std::stable_sort(rest, stalls.end(), before);
  std::inplace_merge(stalls.begin(), rest, stalls.end(), before);
  size_t kept = 0;
  for (const Stall& stall : stalls) {
    if (stall.time.length() > 0 && (kept == 0 || stall.time.start >= stalls[kept - 1].time.end)) {
      stalls[kept++] = stall;
    }
  }
  stalls.resize(kept);
}

}  // namespace

void add_stall_needs(Needs& needs) {
  add_command_needs(needs);
  needs.add(Kind::call, {Ref::name});
  needs.add(transfer_kinds, {Ref::source_memory})
      .add(Kind::copy, {Ref::target_memory, Value::is_async});
  needs.add(Kind::communication,
            {Value::start, Value::duration, Ref::name, Ref::exchange, Ref::thread});
}

std::vector<Column<Stall>> find_stalls(const Trace& trace, const Lanes& devices) {
  std::vector<Column<Stall>> by_thread(trace.threads.size());
  const auto add = [&](Kind kind, RowIndex call, Cause cause, RowIndex transfer = no_row) {
    const Events& calls = trace[kind];
    by_thread[calls[Ref::thread][call]].push_back(
        {{calls.start(call), calls.end(call)}, call, transfer, cause});
  };
  CallRoles roles(trace);
  for (RowIndex call = 0; call < trace[Kind::call].size(); ++call) {
    const CallRole role = roles.of(call);
    if (role == CallRole::allocation) add(Kind::call, call, Cause::allocation);
    if (role == CallRole::queue_wait || role == CallRole::event_wait)
      add(Kind::call, call, Cause::sync);
  }
  for (const auto& [device, lane] : devices) {
    for (const DeviceCommand& command : lane) {
      if (const auto cause = cause_of(trace, command, roles))
        add(Kind::call, command.call, *cause, command.row);
    }
  }
  for (RowIndex call = 0; call < trace[Kind::communication].size(); ++call) {
    if (holds_host(trace, call)) add(Kind::communication, call, Cause::communication);
  }
  for (Column<Stall>& stalls : by_thread) keep_outermost(stalls);
  return by_thread;
}

}  // namespace accelkit
