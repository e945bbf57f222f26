#include "tune/search/search.h"

#include <algorithm>

namespace accelkit::tune {

Search::Search(Space& space, Strategy strategy, size_t budget, uint64_t seed)
    : space_(space), budget_(budget), random_(seed), listed_(space.list()) {
  if (listed_) {
    std::ranges::shuffle(*listed_, random_);
    is_exhaustive_ = listed_->size() <= budget;
    budget_ = std::min(budget, listed_->size());
  }
  // The model also orders an exhaustive search, since a time limit or the user may end it early.
  if (strategy == Strategy::model)
    advisor_.emplace(space, history_, random_, [this] { return draw(); });
}

std::optional<Point> Search::draw() {
  return listed_ ? (*listed_)[drawn_++ % listed_->size()] : space_.sample(random_);
}

std::optional<Point> Search::choose() {
  for (; !starts_.empty(); starts_.pop_front()) {
    if (!history_.contains(starts_.front())) return starts_.front();
  }
  if (advisor_) {
    if (std::optional<Point> point = advisor_->advise()) return point;
  }
  for (size_t tries = listed_ ? listed_->size() : 100 + history_.size(); tries > 0; --tries) {
    std::optional<Point> point = draw();
    if (!point || !history_.contains(*point)) return point;
  }
  // Draws from a small sample of the space may keep hitting the same few.
  for (const Point& point : space_.some(history_.size() + 1)) {
    if (!history_.contains(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Search::next() {
  if (is_done()) return std::nullopt;
  std::optional<Point> point = choose();
  if (point) history_.take(*point);
  return point;
}

}  // namespace accelkit::tune
