#pragma once

#include "readers/reader.h"

namespace accelkit {

// Nsight Systems' own .nsys-rep, whose format is closed: read through a current export beside it,
// or through one that an installed nsys writes to the user's cache.
Reader open_nsight_report;

}  // namespace accelkit
