#pragma once

#include <functional>

#include "readers/json/splitter.h"

namespace accelkit::json {

// The first character of a file's text that is not blank, or 0.
char first_character(std::string_view text);

// Calls `read`, which takes the file's one value. A file that is cut short adds a warning.
void read_file(const std::string& path, std::vector<std::string>& warnings,
               const std::function<void(Splitter&)>& read);

}  // namespace accelkit::json
