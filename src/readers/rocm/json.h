#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// rocprofv3's *_results.json.
Recognizer recognize_rocprof_json;

}  // namespace accelkit
