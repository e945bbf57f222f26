#pragma once

#include <memory>
#include <span>
#include <vector>

namespace accelkit::tune {

// A configuration's coordinates, each between 0 and 1.
using Features = std::vector<float>;

// A model of cost over a pool of candidates, with a Matérn 3/2 kernel. Adding an observation takes
// one pass over the pool. Targets are given anew each time, in the observations' order, and should
// have a mean of 0 and a variance of 1.
class GaussianProcess {
 public:
  GaussianProcess(size_t dimensions, size_t most_observations, size_t most_candidates);
  ~GaussianProcess();

  // Learns how much each feature matters, and starts over with these observations and no
  // candidates.
  void fit(const std::vector<Features>& observations, std::span<const float> targets);

  void add_observation(const Features& observation);
  void add_candidates(const std::vector<Features>& candidates);

  // Returns, for each candidate, how far below the least target it is expected to come.
  [[nodiscard]] std::vector<float> expected_improvements(std::span<const float> targets) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace accelkit::tune
