#pragma once

#include <span>

namespace accelkit::tune {

// A measured value, with its confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Returns the mean of at least two values, with Student's interval.
Estimate arithmetic_mean(std::span<const double> values, double confidence);

// Returns the mean of a[i] - b[i]. It serves for scores that may be zero or negative.
Estimate paired_difference(std::span<const double> a, std::span<const double> b, double confidence);

// Returns the geometric mean of at least two values above zero, with Student's interval. Logarithms
// are used because times vary by factors, and because a ratio and its inverse should have matching
// intervals.
Estimate geometric_mean(std::span<const double> values, double confidence);

// Returns the geometric mean of a[i] / b[i]. Each pair was measured at about the same time, so a
// drift of the machine cancels.
Estimate paired_ratio(std::span<const double> a, std::span<const double> b, double confidence);

}  // namespace accelkit::tune
