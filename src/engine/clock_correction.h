#pragma once

#include "analysis/clocks/clock_fit.h"
#include "model/stored_trace.h"

namespace accelkit {

// Corrects every time in a rank. Both ends of an event are corrected, so events keep their order
// and nesting, and a drift changes durations by its few parts in a million.
void correct_times(const ClockCorrection& correction, StoredTrace& trace);

}  // namespace accelkit
