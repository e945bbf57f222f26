#include "trace/idle.h"

namespace accelkit {
namespace {

// A driver's queue holds about this many commands, so a lead lasts for no more.
constexpr ptrdiff_t queue_depth = 1024;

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

  void split(Interval gap, const DeviceCommand* previous, const DeviceCommand& next) {
    idle_ = {Idle::Cause::unknown, 0, gap, previous, &next};
    const int64_t paused = splitter_.pauses_.length_in(gap);
    left_ = gap.length() - paused;
    give(Idle::Cause::profiler, splitter_.overhead_.length_in(gap));
    if (paused > 0 || next.call == no_row) {
      give(Idle::Cause::unknown, left_);
      return;
    }
    const Events& calls = splitter_.trace_[Kind::call];
    const Interval late{gap.start, std::clamp(calls.end(next.call), gap.start, gap.end)};
    give(Idle::Cause::queued, gap.end - late.end);
    if (left_ == 0) return;

    const uint32_t thread = calls[Ref::thread][next.call];
    Lead& lead = leads_[thread];
    pass_stalls(splitter_.stalls_[thread], late, lead);
    if (lead.time > 0 && &next - lead.lost_at < queue_depth) {
      lead.time -= give(Idle::Cause::stall, lead.time, lead.stall);
    }
    give(Idle::Cause::host, left_);
  }

 private:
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
      if (waited > 0 && (waited > lead.time || idle_.next - lead.lost_at >= queue_depth)) {
        lead = {&*stall, waited, idle_.next};
      }
    }
    lead.next_stall = stall - stalls.begin();
  }

  const IdleSplitter& splitter_;
  Interval window_;
  const std::function<void(const Idle&)>& visit_;
  std::map<uint32_t, Lead> leads_;  // by thread
  Idle idle_{};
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
      pauses_(IntervalSet(trace.pauses)) {}

void IdleSplitter::split(const Lane& lane, Interval window,
                         const std::function<void(const Idle&)>& visit) const {
  Sweep sweep(*this, window, visit);
  const DeviceCommand* previous = nullptr;
  for (const DeviceCommand& next : lane) {
    const Interval gap =
        overlap({previous != nullptr ? previous->end : window.start, next.start}, window);
    if (gap.length() > 0) sweep.split(gap, previous, next);
    if (previous == nullptr || next.end >= previous->end) previous = &next;
  }
}

}  // namespace accelkit
