// Runs a trial's processes to their end. This process must be a subreaper, whose only other
// children are keepers.
#pragma once

#include <chrono>
#include <span>

#include "base/held_signals.h"
#include "base/process.h"
#include "place/placement.h"

namespace accelkit::tune {

// Thrown when a signal tells tune to end. The trials that were running are lost, and must not count
// as failures.
struct Interrupted {
  int signal;
};

struct Launch {
  Command command;
  std::string log;  // The file that gets its stdout and stderr.
  Variables variables = {};
  place::Placement placement = {};
};

struct Ended {
  std::chrono::nanoseconds wall{};
  bool timed_out = false;
  // The index of the first launch that failed, or that was still running.
  std::optional<size_t> failed;
  ExitStatus status;
};

// Starts all launches in `folder`, and returns when none of them or of their descendants is left.
// They are all ended as soon as one fails or the file `alarm` appears.
Ended run_all(const std::vector<Launch>& launches, const std::string& folder,
              std::chrono::nanoseconds timeout, const HeldSignals& signals,
              const std::string& alarm = "");

// Ends and reaps every child. SIGTERM comes first, so that a launcher can end its ranks on other
// hosts, and SIGKILL follows after a grace period.
void end_all_children(const HeldSignals& signals);

// Throws Interrupted if a signal to end is waiting, or comes within `patience`.
void check_interrupt(const HeldSignals& signals, std::chrono::nanoseconds patience = {});

// Does the same after a program's failure. A scheduler signals a job's processes one by one, and
// may come to this one after the program.
void check_interrupt_after(ExitStatus failure, const HeldSignals& signals);

// Waits until a descriptor can be read or `patience` has passed, and may return earlier. Throws
// Interrupted.
void wait_for_input(std::span<const int> descriptors, std::chrono::nanoseconds patience,
                    const HeldSignals& signals);

// A run that Ctrl-Z or a scheduler has suspended is repeated, because its time means nothing. The
// second function returns whether this process has been suspended since it was last called.
void watch_for_suspension();
bool take_suspension();

}  // namespace accelkit::tune
