#pragma once

#include <bit>
#include <cstdint>

// For a function whose loops the compiler vectorises: on x86 it is built twice, and the loader
// picks. Neither build fuses a multiply with an add, so both give the same bits.
#if defined(__x86_64__)
#define ACCELKIT_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define ACCELKIT_WIDE_VECTORS
#endif

namespace accelkit::tune::verify {

// The value, or else zero. A branch in its place would keep the compiler from vectorising a loop.
[[gnu::always_inline]] inline double kept_if(bool condition, double value) {
  return std::bit_cast<double>(std::bit_cast<int64_t>(value) & -static_cast<int64_t>(condition));
}

}  // namespace accelkit::tune::verify
