// Finds the threads that run a program's main loop.
#pragma once

#include "analysis/steps.h"

namespace accelkit {

struct ThreadUse {
  int64_t events = 0;  // Polls do not count, since a watchdog makes many.
  bool launches = false;
  bool waits = false;
};

// It needs the names and threads of calls, communication and ranges.
std::vector<ThreadUse> survey_threads(const StoredTrace& trace);

// Returns all threads, beginning with the likeliest to run the main loop. `callers` is as
// find_backward_callers() returns it.
std::vector<uint32_t> main_thread_candidates(std::span<const ThreadUse> uses, const Steps& steps,
                                             std::span<const uint32_t> callers);

// Returns a flag for each thread: whether it runs the main loop, or that loop's backward pass.
std::vector<bool> find_main_threads(const StoredTrace& trace, const Steps& steps,
                                    std::span<const uint32_t> callers);

}  // namespace accelkit
