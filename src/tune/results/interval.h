#pragma once

#include <span>

namespace accelkit::tune {

// A value, and where the true one lies.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// The geometric mean of at least two values above zero, with Student's interval. Times vary by
// factors, and a ratio's interval should be that of its inverse.
Estimate geometric_mean(std::span<const double> values, double confidence);

// The same, of a[i] / b[i]. Pairs were measured side by side, so a drift of the machine cancels.
Estimate paired_ratio(std::span<const double> a, std::span<const double> b, double confidence);

}  // namespace accelkit::tune
