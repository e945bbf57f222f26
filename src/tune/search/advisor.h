#pragma once

#include <set>

#include "tune/search/features.h"

namespace accelkit::tune {

struct Observation {
  Point point;
  // The cost is the score, negated where more is better, and may have any sign. A failure has none.
  std::optional<double> cost;
};

// Picks the configuration that is expected to improve most on the best so far. It looks at a pool
// of random ones and of the best ones' neighbours, so its work does not grow with the space.
class Advisor {
 public:
  // `draw` gives random points, or nothing when it has no more.
  Advisor(Space& space, Random& random, std::function<std::optional<Point>()> draw, size_t budget);

  // Returns nothing if every candidate is taken. The history may only grow between calls.
  std::optional<Point> advise(const std::vector<Observation>& history,
                              const std::set<Point>& taken);

 private:
  std::optional<Point> first_guess(const std::set<Point>& taken);
  void refit(const std::vector<Observation>& history, const std::set<Point>& taken);
  void add_neighbours(const Point& point, std::vector<Point>& points);
  void add_to_pool(const std::vector<Point>& points, const std::set<Point>& taken);
  [[nodiscard]] std::vector<float> targets(const std::vector<Observation>& history) const;

  Space& space_;
  Random& random_;
  std::function<std::optional<Point>()> draw_;
  FeatureMap features_;
  size_t most_observations_;
  GaussianProcess model_;
  // The indexes in the history of the observations that the model has.
  std::vector<size_t> modelled_;
  size_t seen_ = 0;  // The length of the history when it was last read.
  size_t refit_at_ = 0;
  std::vector<Point> pool_;
  std::set<Point> pooled_;
};

}  // namespace accelkit::tune
