// After a crash, a file system may show zeros in place of pages that were never written.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace accelkit {

// Fewer zeros than this are a stray control character in a name.
inline constexpr std::string_view run_of_zeros{"\0\0\0\0\0\0\0\0", 8};

// Returns where the first run of zeros starts, or npos.
inline size_t find_zeros(std::string_view text) {
  return text.find(run_of_zeros);
}

inline std::string zeros_warning(const std::string& path, uint64_t offset) {
  return fmt::format(
      "{}: the file is damaged: it has zeros in place of data, first at byte {}. The events there "
      "are lost.",
      path, offset);
}

}  // namespace accelkit
