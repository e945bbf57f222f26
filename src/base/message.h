#pragma once

#include <string_view>

namespace accelkit {

// Writes one line to stderr, after "accelkit: ", with anything unprintable escaped.
void tell(std::string_view message);

}  // namespace accelkit
