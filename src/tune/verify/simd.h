#pragma once

#include <bit>
#include <cstdint>

#include "base/wide_vectors.h"

namespace accelkit::tune::verify {

// Returns the value if the condition holds, and otherwise zero. A branch would keep the compiler
// from vectorising a loop.
[[gnu::always_inline]] inline double kept_if(bool condition, double value) {
  return std::bit_cast<double>(std::bit_cast<int64_t>(value) & -static_cast<int64_t>(condition));
}

}  // namespace accelkit::tune::verify
