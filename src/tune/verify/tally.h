// The arithmetic of a comparison, one block at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "tune/verify/element_type.h"

namespace accelkit::tune::verify {

// How far an element may be from the golden.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double least = 0;

  [[nodiscard]] double at(double golden) const {
    return std::max(least, absolute + relative * std::abs(golden));
  }
};

// An error as a multiple of what is allowed. Where nothing is, errors still rank by their size.
inline double share_of(double error, double allowed) {
  return error / (allowed + 0x1p-500);
}

struct Excess {
  uint64_t beyond = 0;  // elements outside the tolerance
  double share_sum = 0;
  double largest_share = 0;
  // Of the golden's nonzero elements, how many more are within the least tolerance of zero than
  // not.
  double faint_lead = 0;

  void add(const Excess& more);
};

// Errors, for setting beside a baseline's.
struct Spread {
  double largest = 0;
  double largest_relative = 0;
  double relative_sum = 0;
  double square_sum = 0;

  void add(const Spread& more);
};

// A NaN or an infinity among the errors makes the sums one too.
Excess excess_of(const Block& errors, const Block& golden, Tolerance tolerance);
Spread spread_of(const Block& errors, const Block& golden);

uint64_t count_not_finite(const Block& values);

}  // namespace accelkit::tune::verify
