#pragma once

#include "readers/reader.h"

namespace accelkit {

// A folder that `accelkit profile` wrote, however the job ended.
Reader open_capture;

}  // namespace accelkit
