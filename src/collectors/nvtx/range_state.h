#pragma once

#include <cstdint>

namespace accelkit::nvtx {

// What the end of a range must know of its beginning, since recording may start or stop between.
struct RangeState {
  static constexpr int bit_count = 2;

  bool is_recorded = true;
  bool holds_window = false;

  [[nodiscard]] uint64_t bits() const { return (is_recorded ? 1 : 0) | (holds_window ? 2 : 0); }
  static RangeState from_bits(uint64_t bits) { return {(bits & 1) != 0, (bits & 2) != 0}; }
};

// Opens the window if this is the range that the user named.
RangeState begin_range(const char* domain, const char* text);

// A stack for each of this thread's domains.
void push_state(const char* domain, RangeState state);
RangeState pop_state(const char* domain);

}  // namespace accelkit::nvtx
