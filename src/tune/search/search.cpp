#include "tune/search/search.h"

#include <algorithm>

namespace accelkit::tune {

Search::Search(Space& space, Strategy strategy, size_t budget, uint64_t seed)
    : space_(space), budget_(budget), random_(seed), listed_(space.list()) {
  if (listed_) {
    // Even an exhaustive search is shuffled, so that a machine that warms up favours no region.
    std::ranges::shuffle(*listed_, random_);
    is_exhaustive_ = listed_->size() <= budget;
    budget_ = std::min(budget, listed_->size());
  }
  if (strategy == Strategy::model && !is_exhaustive_)
    advisor_.emplace(space, random_, [this] { return draw(); }, budget);
}

std::optional<Point> Search::draw() {
  return listed_ ? (*listed_)[drawn_++ % listed_->size()] : space_.sample(random_);
}

std::optional<Point> Search::choose() {
  for (; !starts_.empty(); starts_.pop_front()) {
    if (!taken_.contains(starts_.front())) return starts_.front();
  }
  if (advisor_) {
    if (std::optional<Point> point = advisor_->advise(history_, taken_)) return point;
  }
  for (size_t tries = listed_ ? listed_->size() : 100 + taken_.size(); tries > 0; --tries) {
    std::optional<Point> point = draw();
    if (!point || !taken_.contains(*point)) return point;
  }
  // Draws from a small sample of the space may keep hitting the same few.
  for (const Point& point : space_.some(taken_.size() + 1)) {
    if (!taken_.contains(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Search::next() {
  if (is_done()) return std::nullopt;
  std::optional<Point> point = choose();
  if (point) taken_.insert(*point);
  return point;
}

void Search::tell(Observation observation) {
  taken_.insert(observation.point);
  history_.push_back(std::move(observation));
}

}  // namespace accelkit::tune
