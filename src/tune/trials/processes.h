// Running a trial's processes to their end. This process must be a subreaper with no other
// children.
#pragma once

#include <chrono>

#include "base/held_signals.h"
#include "base/process.h"
#include "place/placement.h"

namespace accelkit::tune {

// We were told to end. What was running is gone, and must not count as having failed.
struct Interrupted {
  int signal;
};

struct Launch {
  Command command;
  std::string log;  // for its stdout and stderr
  Variables variables = {};
  place::Placement placement = {};
};

struct Ended {
  std::chrono::nanoseconds wall{};
  bool timed_out = false;
  std::optional<size_t> failed;  // the first launch that did, or that was still running
  ExitStatus status;
};

// Starts all in `folder`, and returns when none of them, or of their descendants, is left. One
// failure ends the others, and so does the appearing of the file `alarm`.
Ended run_all(const std::vector<Launch>& launches, const std::string& folder,
              std::chrono::nanoseconds timeout, const HeldSignals& signals,
              const std::string& alarm = "");

// SIGTERM lets a launcher end its ranks on other hosts; SIGKILL follows.
void end_all_children(const HeldSignals& signals);

// Throws Interrupted if a signal to end is waiting, or comes within `patience`.
void check_interrupt(const HeldSignals& signals, std::chrono::nanoseconds patience = {});

}  // namespace accelkit::tune
