#pragma once

#include <cstdint>
#include <string_view>

#include "base/column.h"

namespace accelkit {

inline constexpr int micro_to_nano = 3;

// A decimal number such as "-12.5" or "1e-3", times 10 to the power of `shift`, rounded half away
// from zero. No double is involved: one cannot hold 1712195495505582.988. Returns no_value for
// other text, and for a result beyond 64 bits.
int64_t parse_decimal(std::string_view text, int shift = 0);

// The whole number that follows the first `mark` in the text, or no_value.
int64_t number_after(std::string_view text, std::string_view mark);

// "0x7f00" or "32512", or no_value.
int64_t parse_address(std::string_view text);

}  // namespace accelkit
