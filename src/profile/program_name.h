#pragma once

#include <string>

#include "base/process.h"

namespace accelkit {

// The file name of the program that a command runs, for the capture's name and its overview. It
// looks through wrappers and accelkit's own launchers: `numactl -N 0 ./app` gives "app".
std::string program_name(const Command& command);

}  // namespace accelkit
