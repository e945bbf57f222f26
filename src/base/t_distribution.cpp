#include "base/t_distribution.h"

#include <cmath>
#include <numbers>

namespace accelkit {
namespace {

// Returns the probability that |t| is below sqrt(degrees) * tan(angle). See Abramowitz and Stegun,
// 26.7.3 and 26.7.4.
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

}  // namespace

double t_quantile(double confidence, int degrees) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (chance_within(middle, degrees) < confidence ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(low);
}

}  // namespace accelkit
