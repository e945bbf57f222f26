#pragma once

#include <string>

#include "capture/rank.h"

namespace accelkit {

// The same in every rank of one launch and different in another, found without talking to any.
// Outside a launcher it is random. It is a hash, and so gives no address or path away.
std::string job_identity(const capture::Rank& rank);

}  // namespace accelkit
