// Quick tests of whether a file may hold several ranks. Finding out takes a reading of the whole
// file, which most files should not pay for.
#pragma once

#include "readers/jobs/recording.h"

namespace accelkit {

bool may_hold_several_ranks(const VendorFile& file);

// Fills in when a capture began, and whether its first rank has several processes.
void describe_capture(const std::string& folder, Recording& recording);

}  // namespace accelkit
