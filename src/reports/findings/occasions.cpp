#include "reports/findings/occasions.h"

#include <utility>

namespace accelkit {
namespace {

// A sample of this size gives a place's share to within about 1%.
constexpr size_t most_occasions = 40'000;

}  // namespace

void OccasionSample::keep(Occasion occasion) {
  offer(occasion);
  if (kept_.size() < most_occasions) return;
  double total = 0;
  for (const Occasion& kept : kept_) total += kept.cost;
  least_cost_ = 2 * total / most_occasions;
  for (const Occasion& kept : std::exchange(kept_, {})) offer(kept);
}

void OccasionSample::offer(Occasion occasion) {
  if (occasion.cost < least_cost_) {
    carried_cost_ += occasion.cost;
    if (carried_cost_ < least_cost_) return;
    // The remainder is carried on, so that the sample does not lock onto a loop's period.
    carried_cost_ -= least_cost_;
    occasion.cost = least_cost_;
  }
  kept_.push_back(occasion);
}

}  // namespace accelkit
