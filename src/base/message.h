#pragma once

#include <string_view>

namespace accelkit {

inline constexpr std::string_view message_mark = "accelkit: ";

// Writes one line to stderr, after that mark, with anything unprintable escaped.
void tell(std::string_view message);

}  // namespace accelkit
