#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// Chrome's JSON trace format, as PyTorch, JAX, unitrace, Ascend's profilers and others write it.
Recognizer recognize_chrome_trace;

}  // namespace accelkit
