#pragma once

#include <set>

#include "tune/search/features.h"

namespace accelkit::tune {

struct Observation {
  Point point;
  std::optional<double> cost;  // a logarithm, of which less is better; nothing for a failure
};

// Picks the configuration that is expected to improve most on the best so far. It looks at a pool
// of random ones and of the best ones' neighbours, so its work does not grow with the space.
class Advisor {
 public:
  // `draw` gives random points, or nothing when it has no more.
  Advisor(Space& space, Random& random, std::function<std::optional<Point>()> draw, size_t budget);

  // Nothing if it finds none that is not taken. The history may only grow between calls.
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
  std::vector<size_t> modelled_;  // indexes into the history
  size_t seen_ = 0;               // of the history
  size_t refit_at_ = 0;
  std::vector<Point> pool_;
  std::set<Point> pooled_;
};

}  // namespace accelkit::tune
