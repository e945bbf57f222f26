#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// rocprofv3's tables of kernels, calls, markers, copies, allocations and agents.
Recognizer recognize_rocprof_csv;

}  // namespace accelkit
