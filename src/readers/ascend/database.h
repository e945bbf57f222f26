#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// msprof_*.db and ascend_pytorch_profiler_*.db.
Recognizer recognize_ascend_database;

}  // namespace accelkit
