#include "analysis/idle.h"

#include "analysis/call_roles.h"

namespace accelkit {
namespace {

// A driver's queue holds about this many commands, so a lead lasts for no more.
constexpr ptrdiff_t queue_depth = 1024;

// A call or command that waits this long has waited for other work, and not just for the driver.
constexpr int64_t long_wait = 2'000'000;

int64_t start_of_last_launch(const Trace& trace) {
  const Events& calls = trace[Kind::call];
  CallRoles roles(trace);
  int64_t last = no_value;
  for (RowIndex call = 0; call < calls.size(); ++call) {
    if (roles.of(call) == CallRole::launch) last = std::max(last, calls.start(call));
  }
  return last;
}

IntervalSet overhead_of(const Trace& trace) {
  const Events& events = trace[Kind::overhead];
  IntervalSet set;
  for (RowIndex row = 0; row < events.size(); ++row) {
    if (events.duration(row) > 0) set.add({events.start(row), events.end(row)});
  }
  return set;
}

}  // namespace

class IdleSplitter::Sweep {
 public:
  Sweep(const IdleSplitter& splitter, Interval window,
        const std::function<void(const Idle&)>& visit)
      : splitter_(splitter), window_(window), visit_(visit) {}

  void split(Interval gap, const DeviceCommand* previous, const DeviceCommand* next) {
    idle_ = {Idle::Cause::unknown, 0, gap, previous, next};
    const int64_t paused = splitter_.pauses_.length_in(gap);
    left_ = gap.length() - paused;
    give(Idle::Cause::profiler, splitter_.overhead_.length_in(gap));
    // After the last command, the thread that launched it is the one that launches no more.
    position_ = next != nullptr ? next : previous;
    if (paused > 0 || position_->call == no_row) {
      give(Idle::Cause::unknown, left_);
      return;
    }
    const Events& calls = splitter_.trace_[Kind::call];
    const uint32_t thread = calls[Ref::thread][position_->call];
    idle_.stalls = splitter_.stalls_[thread];
    idle_.late = gap;
    if (next != nullptr) idle_.late.end = std::clamp(calls.end(next->call), gap.start, gap.end);
    if (hides_unrecorded_work()) give(Idle::Cause::unknown, left_);
    give(Idle::Cause::queued, gap.end - idle_.late.end);
    if (left_ == 0) return;

    Lead& lead = leads_[thread];
    pass_stalls(splitter_.stalls_[thread], idle_.late, lead);
    if (lead.time > 0 && position_ - lead.lost_at < queue_depth) {
      lead.time -= give(Idle::Cause::stall, lead.time, lead.stall);
    }
    give(Idle::Cause::host, left_);
  }

 private:
  // Whether the device may have been busy with work from beyond the recording's edges. At its
  // start, the sign is that the host or the first command had to wait. At its end, the sign is a
  // launch whose work is missing.
  [[nodiscard]] bool hides_unrecorded_work() const {
    if (idle_.next == nullptr) return splitter_.last_launch_ > idle_.gap.start;
    if (idle_.previous != nullptr) return false;
    int64_t waited = idle_.gap.end - launch_time(splitter_.trace_, *idle_.next);
    for (const Stall& stall : idle_.stalls) {
      if (stall.time.start >= idle_.gap.end) break;
      if (stall.cause == Stall::Cause::sync)
        waited = std::max(waited, overlap_length(stall.time, idle_.gap));
    }
    return waited >= std::max(long_wait, idle_.gap.length() / 10);
  }

  // What a thread has lost by waiting, and the device has not yet paid for.
  struct Lead {
    const Stall* stall = nullptr;
    int64_t time = 0;
    const DeviceCommand* lost_at = nullptr;
    size_t next_stall = 0;
    const Stall* open = nullptr;  // outlasted the last gap
    int64_t paid = 0;             // for that one, in idle time
  };

  // Returns how much there was left to give.
  int64_t give(Idle::Cause cause, int64_t time, const Stall* stall = nullptr) {
    idle_.cause = cause;
    idle_.time = std::min(time, left_);
    idle_.stall = stall;
    left_ -= idle_.time;
    if (idle_.time > 0) visit_(idle_);
    return idle_.time;
  }

  void pass_stalls(const Column<Stall>& stalls, Interval late, Lead& lead) {
    // Of the stalls since the last gap, only the latest few can matter.
    const auto end_of = [](const Stall& stall) { return stall.time.end; };
    auto stall = stalls.begin() + static_cast<ptrdiff_t>(lead.next_stall);
    if (stall != stalls.end() && stall->time.end < late.start) {
      const auto current = std::ranges::lower_bound(stall, stalls.end(), late.start, {}, end_of);
      if (current - stall > 1) stall = current - 1;
    }
    for (; stall != stalls.end() && stall->time.start < late.end; ++stall) {
      const int64_t paid = lead.open == &*stall ? lead.paid : 0;
      const int64_t given = give(Idle::Cause::stall, overlap_length(stall->time, late), &*stall);
      if (stall->time.end > late.end) {  // it is still to be met again
        lead.open = &*stall;
        lead.paid = paid + given;
        break;
      }
      // While the device was busy.
      const int64_t waited = overlap_length(stall->time, {window_.start, late.start}) - paid;
      if (waited > 0 && (waited > lead.time || position_ - lead.lost_at >= queue_depth)) {
        lead = {&*stall, waited, position_};
      }
    }
    lead.next_stall = stall - stalls.begin();
  }

  const IdleSplitter& splitter_;
  Interval window_;
  const std::function<void(const Idle&)>& visit_;
  std::map<uint32_t, Lead> leads_;  // by thread
  Idle idle_{};
  const DeviceCommand* position_ = nullptr;  // The gap's place in the lane.
  int64_t left_ = 0;
};

void IdleSplitter::add_needs(Needs& needs) {
  add_stall_needs(needs);
  needs.add(Kind::overhead, {Value::start, Value::duration});
}

IdleSplitter::IdleSplitter(const Trace& trace, const Lanes& devices)
    : trace_(trace),
      stalls_(find_stalls(trace, devices)),
      overhead_(overhead_of(trace)),
      pauses_(IntervalSet(trace.pauses)),
      last_launch_(start_of_last_launch(trace)) {}

void IdleSplitter::split(const Lane& lane, Interval window,
                         const std::function<void(const Idle&)>& visit) const {
  Sweep sweep(*this, window, visit);
  const DeviceCommand* previous = nullptr;
  for (const DeviceCommand& next : lane) {
    const Interval gap =
        overlap({previous != nullptr ? previous->end : window.start, next.start}, window);
    if (gap.length() > 0) sweep.split(gap, previous, &next);
    if (previous == nullptr || next.end >= previous->end) previous = &next;
  }
  if (previous == nullptr) return;
  const Interval last_gap = overlap({previous->end, window.end}, window);
  if (last_gap.length() > 0) sweep.split(last_gap, previous, nullptr);
}

}  // namespace accelkit
