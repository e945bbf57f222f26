#include "tune/trials/trial.h"

#include <algorithm>
#include <numeric>

namespace accelkit::tune {

double Trial::median() const {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

}  // namespace accelkit::tune
