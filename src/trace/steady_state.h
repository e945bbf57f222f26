#pragma once

#include "trace/steps.h"

namespace accelkit {

// The part of a rank's run after loading, compiling and warming up, and before tearing down.
struct SteadyState {
  enum class Basis {
    steps,        // all but the slow first ones
    kernels,      // from when no new ones appear
    collectives,  // from the end of the first
    everything    // nothing repeats, or the user chose the part
  };

  static void add_needs(Needs& needs);

  Basis basis = Basis::everything;
  Interval window;
  Steps steps;
  size_t first_step = 0;  // those before it warm up

  [[nodiscard]] int64_t step_count() const {
    return static_cast<int64_t>(steps.list.size() - first_step);
  }
};

// `step_range` is as for find_steps(). With `keeps_all`, nothing counts as start-up.
SteadyState find_steady_state(const Trace& trace, const Lanes& devices,
                              const std::string& step_range, bool keeps_all);

}  // namespace accelkit
