// Turns CUPTI's activity records into the capture's.
#pragma once

#include <cstdint>

#include "collectors/cuda/cupti_library.h"

namespace accelkit::cuda {

// The times between which all that is in a buffer must have happened.
struct Period {
  int64_t recording_start;
  int64_t arrival;
};

// False if it is lost, for lack of valid timestamps. The caller locks.
bool record_activity(const CUpti_Activity& activity, Period period);

}  // namespace accelkit::cuda
