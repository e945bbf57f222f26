#pragma once

#include "profile/profile.h"

namespace accelkit {

// Prints the tool's report to stderr, unless `quiet`, and always what was lost.
void print_outcome(const ProfileResult& result, const ProfileRequest& request, bool quiet);

}  // namespace accelkit
