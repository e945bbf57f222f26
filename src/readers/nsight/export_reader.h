#pragma once

#include "readers/reader.h"

namespace accelkit {

// Nsight Systems' SQLite export, of any schema: columns are found by name.
Reader open_nsight_export;

}  // namespace accelkit
