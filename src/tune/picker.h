#pragma once

#include "tune/search/search.h"

namespace accelkit::tune {

// Hands out a case's configurations in batches, which are built side by side. It resumes by
// replaying the journal's results through the search, which then goes on as if it had never
// stopped.
class Picker {
 public:
  struct Settings {
    Strategy strategy;
    size_t budget;
    uint64_t seed;
    size_t builders;
    bool has_time_limit;
    std::deque<Point> starts;
  };

  // The space must have been solved for the budget. `earlier` has the journal's trials in order.
  Picker(Space& space, Settings settings, const std::vector<Observation>& earlier);

  // Returns no points once the budget is spent, or no other configuration is known.
  std::vector<Point> next_batch();
  void tell(const Observation& observation) { search_->tell(observation); }

  [[nodiscard]] const Search& search() const { return *search_; }

 private:
  void start();
  bool replay(const std::vector<Observation>& earlier);

  Space& space_;
  Settings settings_;
  std::optional<Search> search_;
  std::vector<Point> unfinished_;  // The rest of the batch in which the journal ends.
};

}  // namespace accelkit::tune
