#pragma once

#include <functional>
#include <set>

#include "tune/search/features.h"
#include "tune/search/history.h"

namespace accelkit::tune {

// Picks the configuration that is expected to improve most on the best so far. It looks at a pool
// of random ones and of the best ones' neighbours, and models only part of a long history, so its
// work grows neither with the space nor with the history.
class Advisor {
 public:
  // `draw` gives random points, or nothing when it has no more. The history may grow between calls.
  Advisor(Space& space, const History& history, Random& random,
          std::function<std::optional<Point>()> draw);

  // Returns a point that is not in the history, or nothing if it has no such candidate.
  std::optional<Point> advise();

 private:
  struct Candidate {
    Point point;
    float non_powers_of_two;
  };

  std::optional<Point> first_guess();
  void choose_modelled(std::span<const size_t> changes);
  void refit(std::span<const size_t> changes);
  void update(std::span<const size_t> changes);
  void renew_neighbours();
  void add_neighbours(const Point& point, std::vector<Point>& points);
  void add_to_pool(const std::vector<Point>& points);
  [[nodiscard]] Targets rank_scores() const;
  [[nodiscard]] Targets without_prior(Targets scores) const;
  [[nodiscard]] std::optional<Point> best_candidate() const;

  Space& space_;
  const History& history_;
  Random& random_;
  std::function<std::optional<Point>()> draw_;
  FeatureMap features_;
  GaussianProcess model_;
  std::vector<size_t> modelled_;  // The history's numbers for the model's observations.
  size_t changes_read_ = 0;
  size_t refit_at_ = 0;  // The model is fitted again once there are this many results.
  std::vector<Candidate> pool_;
  size_t random_in_pool_ = 0;  // The random candidates come first, and then the neighbours.
  std::set<Point> pooled_;
};

}  // namespace accelkit::tune
