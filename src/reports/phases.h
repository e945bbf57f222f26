#pragma once

#include "base/units.h"
#include "engine/input.h"
#include "analysis/steady_state.h"

namespace accelkit {

// The steady state as the user's options define it. Warns if the step range is not there.
SteadyState steady_state_of(const Input& input, const Trace& trace, const Lanes& devices);

// For comparing runs or ranks. Without steps it is all their work, since one rare kernel moves the
// point from which kernels repeat.
SteadyState comparable_state_of(const Input& input, const Trace& trace, const Lanes& devices);

// A sentence on which part of the run was judged, and why.
std::string describe(const Input& input, const Trace& trace, const Lanes& devices,
                     const SteadyState& steady);

inline std::string time_text(int64_t nanoseconds) {
  return readable_time(static_cast<double>(nanoseconds));
}

}  // namespace accelkit
