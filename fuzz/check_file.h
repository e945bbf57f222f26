#pragma once

#include <string_view>

namespace accelkit {

// Reads the text as a vendor's file, and aborts unless that gives an Error or a sound trace.
void check_file(std::string_view text);

}  // namespace accelkit
