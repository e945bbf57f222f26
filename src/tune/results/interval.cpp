#include "tune/results/interval.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/t_distribution.h"

namespace accelkit::tune {

// Both means take the values relative to the first, so that equal values give exactly that value.
Estimate arithmetic_mean(std::span<const double> values, double confidence) {
  const int count = std::ssize(values);
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += (value - values[0]) / count;
  for (const double value : values) squares += std::pow(value - values[0] - mean, 2);
  const double margin =
      t_quantile(confidence, count - 1) * std::sqrt(squares / (count - 1) / count);
  mean += values[0];
  return {mean, mean - margin, mean + margin};
}

Estimate geometric_mean(std::span<const double> values, double confidence) {
  std::vector<double> logarithms;
  for (const double value : values) logarithms.push_back(std::log(value / values[0]));
  const Estimate mean = arithmetic_mean(logarithms, confidence);
  return {values[0] * std::exp(mean.value), values[0] * std::exp(mean.low),
          values[0] * std::exp(mean.high)};
}

Estimate paired_difference(std::span<const double> a, std::span<const double> b,
                           double confidence) {
  std::vector<double> differences;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) differences.push_back(a[i] - b[i]);
  return arithmetic_mean(differences, confidence);
}

Estimate paired_ratio(std::span<const double> a, std::span<const double> b, double confidence) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) ratios.push_back(a[i] / b[i]);
  return geometric_mean(ratios, confidence);
}

}  // namespace accelkit::tune
