#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// rocprofv3's *_results.db, of schema 3.
Recognizer recognize_rocpd;

}  // namespace accelkit
