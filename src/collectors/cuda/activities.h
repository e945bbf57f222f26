// Turns CUPTI's activity records into the capture's.
#pragma once

#include <cstdint>

#include "collectors/cuda/cupti_library.h"

namespace accelkit::cuda {

// False if it is lost, for lack of timestamps. The caller locks.
bool record_activity(const CUpti_Activity& activity, int64_t arrival);

}  // namespace accelkit::cuda
