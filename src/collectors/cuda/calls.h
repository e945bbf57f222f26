// Runtime and driver calls. The caller locks.
#pragma once

#include <cstdint>

#include "collectors/cuda/cupti_library.h"

namespace accelkit::cuda {

// Asks CUPTI, if it can, not to time the queries that frameworks make several times for each
// launch. Call it after the two kinds are enabled.
void leave_out_trivial_calls();

// A driver call is held back, since the runtime call that it may be part of is reported after it.
void record_call(const CUpti_ActivityAPI& call, int64_t arrival);

// Writes the driver calls that have been held since before this time.
void release_driver_calls(int64_t arrived_before);

}  // namespace accelkit::cuda
