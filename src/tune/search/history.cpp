#include "tune/search/history.h"

#include <cmath>

namespace accelkit::tune {

size_t History::take(const Point& point) {
  const auto [place, is_new] = numbers_.try_emplace(point, entries_.size());
  if (is_new) {
    entries_.push_back({point});
    changes_.push_back(place->second);
  }
  return place->second;
}

void History::tell(const Observation& observation) {
  const size_t number = take(observation.point);
  const bool is_success = observation.cost && !std::isnan(*observation.cost);
  if (!entries_[number].cost) ++results_;
  entries_[number].cost = is_success ? *observation.cost : INFINITY;
  has_success_ |= is_success;
  changes_.push_back(number);
}

}  // namespace accelkit::tune
