#include "tune/picker.h"

#include <algorithm>
#include <utility>

namespace accelkit::tune {
namespace {

// The model picks a batch without knowing the results within it, so its batches stay small.
constexpr size_t largest_modelled_batch = 8;

// Where the order does not matter, a larger batch keeps builders from waiting for the slowest.
constexpr size_t builds_for_each_builder = 8;

}  // namespace

Picker::Picker(Space& space, Settings settings, const std::vector<Observation>& earlier)
    : space_(space), settings_(std::move(settings)) {
  start();
  // The picks differ from the journal's if the spec, the seed or the budget has changed.
  if (earlier.size() < search_->length() && replay(earlier)) return;
  start();
  for (const Observation& observation : earlier) tell(observation);
}

void Picker::start() {
  search_.emplace(space_, settings_.strategy, settings_.budget, settings_.seed);
  search_->start_with(settings_.starts);
  unfinished_.clear();
}

bool Picker::replay(const std::vector<Observation>& earlier) {
  for (const Observation& observation : earlier) {
    if (unfinished_.empty()) unfinished_ = next_batch();
    if (unfinished_.empty() || unfinished_.front() != observation.point) return false;
    unfinished_.erase(unfinished_.begin());
    tell(observation);
  }
  return true;
}

std::vector<Point> Picker::next_batch() {
  if (!unfinished_.empty()) return std::exchange(unfinished_, {});
  size_t size = settings_.builders;
  if (size > 1) {
    const bool order_matters = settings_.has_time_limit ||
                               (settings_.strategy == Strategy::model && !search_->is_exhaustive());
    size = order_matters ? std::min(size, largest_modelled_batch) : size * builds_for_each_builder;
  }
  std::vector<Point> batch;
  while (batch.size() < size) {
    std::optional<Point> point = search_->next();
    if (!point) break;
    batch.push_back(*std::move(point));
  }
  return batch;
}

}  // namespace accelkit::tune
