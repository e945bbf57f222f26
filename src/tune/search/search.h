#pragma once

#include <deque>

#include "tune/search/advisor.h"

namespace accelkit::tune {

enum class Strategy { model, random };

// Says which configuration to try next, and never the same one twice.
class Search {
 public:
  // The space must have been solved for this budget.
  Search(Space& space, Strategy strategy, size_t budget, uint64_t seed);

  // These are tried before any others.
  void start_with(std::deque<Point> starts) { starts_ = std::move(starts); }

  // Returns nothing once the budget is spent or no other configuration is known. Several may be
  // out at once.
  std::optional<Point> next();

  // Also for what an earlier run has tried.
  void tell(Observation observation);

  // How many trials there will be in all.
  [[nodiscard]] size_t length() const { return budget_; }
  [[nodiscard]] bool is_done() const { return taken_.size() >= budget_; }

  // Whether the search is proven to cover the whole space.
  [[nodiscard]] bool is_exhaustive() const { return is_exhaustive_; }

 private:
  std::optional<Point> draw();
  std::optional<Point> choose();

  Space& space_;
  size_t budget_;
  Random random_;
  std::deque<Point> starts_;
  std::optional<std::vector<Point>> listed_;  // shuffled, if the space is small enough
  size_t drawn_ = 0;
  bool is_exhaustive_ = false;
  std::optional<Advisor> advisor_;
  std::vector<Observation> history_;
  std::set<Point> taken_;
};

}  // namespace accelkit::tune
