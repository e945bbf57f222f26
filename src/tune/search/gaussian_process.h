#pragma once

#include <memory>
#include <optional>
#include <vector>

namespace accelkit::tune {

// A configuration's coordinates, each between 0 and 1.
using Features = std::vector<float>;

// The observations' values, in their order, with a variance of about 1. A pending one has none.
using Targets = std::vector<std::optional<float>>;

struct Prediction {
  float mean;
  float deviation;
};

// A model of cost over a pool of candidates. Its kernel is the sum of an additive one, for what
// each feature does alone, and a rational quadratic one, for what they do together. Adding an
// observation takes one pass over the pool.
class GaussianProcess {
 public:
  // A feature's weight is the inverse of its length scale.
  GaussianProcess(const std::vector<float>& usual_weights, size_t most_observations,
                  size_t most_candidates);
  ~GaussianProcess();

  // Learns the weights, and starts over with these observations and no candidates. The pending
  // observations must come last.
  void fit(const std::vector<Features>& observations, const Targets& targets);

  void add_observation(const Features& observation);
  void add_candidates(const std::vector<Features>& candidates);

  // Drops all but the first `count` candidates.
  void keep_candidates(size_t count);

  // Returns a prediction for each candidate. A pending observation is believed to have the value
  // that those before it predict, so it lowers the deviations around it and leaves the means.
  [[nodiscard]] std::vector<Prediction> predict(const Targets& targets) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace accelkit::tune
