// Reads Nsight Systems' SQLite export, of any schema: columns are found by name.
#pragma once

#include "readers/jobs/recording.h"

namespace accelkit {

// Throws Error if the source is a database that cannot be read.
bool is_nsight_export(const Source& source);

Recording open_nsight_export(const std::string& path);

}  // namespace accelkit
