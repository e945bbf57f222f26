#pragma once

#include <deque>

#include "tune/search/advisor.h"

namespace accelkit::tune {

enum class Strategy { model, random };

// Chooses the configuration to try next, and never the same one twice. The same seed and the same
// calls give the same choices.
class Search {
 public:
  // The space must have been solved for this budget.
  Search(Space& space, Strategy strategy, size_t budget, uint64_t seed);

  // These are tried before any others.
  void start_with(std::deque<Point> starts) { starts_ = std::move(starts); }

  // Returns nothing once the budget is spent or no other configuration is known. It may be called
  // again before earlier results are told, and then keeps its distance from those points.
  std::optional<Point> next();

  // Records a result, which may also be one from an earlier tuning's journal.
  void tell(const Observation& observation) { history_.tell(observation); }

  // Returns how many trials there will be in all.
  [[nodiscard]] size_t length() const { return budget_; }
  [[nodiscard]] bool is_done() const { return history_.size() >= budget_; }

  // Returns whether the search is proven to cover the whole space.
  [[nodiscard]] bool is_exhaustive() const { return is_exhaustive_; }

 private:
  std::optional<Point> draw();
  std::optional<Point> choose();

  Space& space_;
  size_t budget_;
  Random random_;
  std::deque<Point> starts_;
  // All configurations in random order, if they are few enough to list.
  std::optional<std::vector<Point>> listed_;
  size_t drawn_ = 0;
  bool is_exhaustive_ = false;
  History history_;
  std::optional<Advisor> advisor_;
};

}  // namespace accelkit::tune
