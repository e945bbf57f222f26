#pragma once

#include <string>

namespace accelkit {

// The linker's hash of the binary that holds this code. It differs between any two builds that do.
std::string build_id();

}  // namespace accelkit
