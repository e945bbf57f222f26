#include "tune/results/interval.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/t_distribution.h"

namespace accelkit::tune {

Estimate geometric_mean(std::span<const double> values, double confidence) {
  const int count = std::ssize(values);
  double mean = 0;
  double squares = 0;
  // Values are taken relative to the first, so that equal values give exactly that value.
  for (const double value : values) mean += std::log(value / values[0]) / count;
  for (const double value : values) squares += std::pow(std::log(value / values[0]) - mean, 2);
  const double margin =
      t_quantile(confidence, count - 1) * std::sqrt(squares / (count - 1) / count);
  return {values[0] * std::exp(mean), values[0] * std::exp(mean - margin),
          values[0] * std::exp(mean + margin)};
}

Estimate paired_ratio(std::span<const double> a, std::span<const double> b, double confidence) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) ratios.push_back(a[i] / b[i]);
  return geometric_mean(ratios, confidence);
}

}  // namespace accelkit::tune
