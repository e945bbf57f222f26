#include "tune/interval.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace accelkit::tune {
namespace {

// The chance that |t| is below sqrt(degrees) * tan(angle): Abramowitz and Stegun, 26.7.3
// and 26.7.4.
double chance_within(double angle, int degrees) {
  const bool is_odd = degrees % 2 == 1;
  double sum = 0;
  double term = is_odd ? std::cos(angle) : 1;
  for (int power = is_odd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= std::pow(std::cos(angle), 2) * (power + 1) / (power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

double t_quantile(double confidence, int degrees) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (chance_within(middle, degrees) < confidence ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(low);
}

}  // namespace

Estimate geometric_mean(std::span<const double> values, double confidence) {
  const int count = std::ssize(values);
  double mean = 0;
  double squares = 0;
  // Relative to the first, so that equal values give exactly that value.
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
