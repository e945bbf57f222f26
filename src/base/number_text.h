#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>

namespace accelkit {

// The shortest text that reads back as the same double, and never as an integer. Infinity is a
// number too large for a double, since JSON has no word for it.
inline std::string exact_text(double value) {
  if (std::isinf(value)) return value < 0 ? "-9e999" : "9e999";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace accelkit
