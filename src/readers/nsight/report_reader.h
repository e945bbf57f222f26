// Reads Nsight Systems' own .nsys-rep, whose format is closed, through an export.
#pragma once

#include "readers/jobs/recording.h"
#include "readers/reader.h"

namespace accelkit {

bool is_nsight_report(const Source& source);

// Opens a current export beside the report, or one that an installed nsys writes to the user's
// cache. The recording has the export's path.
Recording open_nsight_report(const Source& source, const ExportOptions& options);

}  // namespace accelkit
