#pragma once

#include "model/interval_set.h"
#include "analysis/stalls.h"

namespace accelkit {

// Some of a gap between commands, with why the next had not started.
struct Idle {
  enum class Cause : uint8_t {
    host,      // it had not been launched
    stall,     // the same, since the host was waiting or had lost its lead by waiting
    queued,    // it had been launched
    profiler,  // the profiler's own work delayed it
    unknown    // its launch was not recorded
  };

  Cause cause;
  int64_t time;
  Interval gap;                   // The whole gap, of which this is a part.
  const DeviceCommand* previous;  // The last command to end, or null before the first.
  const DeviceCommand* next;      // The command that ends the gap, or null after the last.
  const Stall* stall = nullptr;
  Interval late;                  // The part of the gap before the next launch returned.
  std::span<const Stall> stalls;  // All the stalls of the thread that was late.
};

// Gives each idle nanosecond one cause.
//
// A host that had not waited in a call would have been ahead of the device by as long as it waited.
// So after a stall, that much of the host's lateness is the stall's doing, and the rest its own.
class IdleSplitter {
 public:
  static void add_needs(Needs& needs);

  IdleSplitter(const Trace& trace, const Lanes& devices);

  // Visits the idle time inside the window, in order. Pauses in the recording are left out.
  void split(const Lane& lane, Interval window,
             const std::function<void(const Idle&)>& visit) const;

 private:
  class Sweep;

  const Trace& trace_;
  std::vector<Column<Stall>> stalls_;
  OverlapIndex overhead_;
  OverlapIndex pauses_;
  int64_t last_launch_ = no_value;
};

}  // namespace accelkit
