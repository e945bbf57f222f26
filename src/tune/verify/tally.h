// The arithmetic of a comparison, one block at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "tune/verify/element_type.h"
#include "tune/verify/tolerance.h"

namespace accelkit::tune::verify {

// With no relative tolerance an infinite golden gives NaN here, and std::max then returns `least`.
inline double allowed_error(const Tolerance& tolerance, double golden, double least) {
  return std::max(least, tolerance.absolute + tolerance.relative * std::abs(golden));
}

// Returns an error as a multiple of what is allowed. Where none is allowed, errors still rank by
// their size.
inline double share_of(double error, double allowed) {
  return error / std::max(allowed, 0x1p-1000);
}

// How the errors compare with the tolerance.
struct Excess {
  uint64_t beyond = 0;  // The number of elements outside the tolerance.
  double share_sum = 0;
  double largest_share = 0;

  void add(const Excess& more);
};

// How the errors compare with the golden's own variation. A tolerance that hides that variation
// would pass a constant or shuffled output. Each part of a complex number counts as a value, with
// the size of its modulus.
struct Variation {
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  // The extremes of the finite values, separately for even and odd indexes, which hold the two
  // parts of complex numbers.
  std::array<double, 2> lowest{infinity, infinity};
  std::array<double, 2> highest{-infinity, -infinity};
  double largest_error = 0;
  uint64_t nonzero = 0;
  // The number of nonzero values that are off by over a quarter of themselves.
  uint64_t unresolved = 0;
  // Both count a sample of the pairs of nearby values. A step is a pair that differs a little, but
  // by more than rounding. It is lost if the output does not show that difference.
  uint64_t steps = 0;
  uint64_t lost_steps = 0;

  void add(const Variation& more);
  [[nodiscard]] double range(bool is_complex) const;
  [[nodiscard]] double largest_magnitude() const;
};

// Counts of elements that no tolerance can apply to.
struct NotFinite {
  uint64_t output = 0;    // The output is NaN, or an infinity that the golden does not have.
  uint64_t missed = 0;    // The output is finite where the golden is infinite.
  uint64_t golden = 0;    // The golden is NaN.
  uint64_t baseline = 0;  // The baseline has either of the output's two faults.

  void add(const NotFinite& more);
  [[nodiscard]] uint64_t total() const { return output + missed + golden + baseline; }
};

// A summary of errors, by which an output is compared with a baseline.
struct Spread {
  double largest = 0;
  double largest_relative = 0;
  double relative_sum = 0;
  double square_sum = 0;

  void add(const Spread& more);
};

// A NaN or an infinity among the errors propagates to the sums.
Excess excess_of(const Block& errors, const Block& golden, const Block& least_errors,
                 const Tolerance& tolerance);
Spread spread_of(const Block& errors, const Block& golden);

// `sizes` is the golden again, or its moduli if it is complex. Only the first `length` values
// count. `block_number` chooses which pairs are sampled.
Variation variation_of(const Block& errors, const Block& golden, const Block& sizes, size_t length,
                       uint64_t block_number, const Precision& precision);

// Counts the faults of the output's values. Each element consists of `parts` numbers.
NotFinite count_not_finite(const Block& values, const Block& golden, size_t parts);

// Both take the parts of complex numbers. The first puts each modulus in place of both parts. The
// second puts it in place of one, with the sign of the parts' sum, and zero in place of the other.
void to_moduli(const Block& values, Block& moduli);
void to_signed_moduli(Block& errors);

}  // namespace accelkit::tune::verify
