#pragma once

#include <span>
#include <string>
#include <vector>

namespace accelkit::place {

// Where conda, pip and the system keep libraries, those of `program`'s own environment first.
std::vector<std::string> library_folders(const std::string& program);

// The first of these files that this machine can load, as LD_PRELOAD can name it, or "".
std::string find_library(std::span<const std::string_view> names,
                         const std::vector<std::string>& folders);

}  // namespace accelkit::place
