// Finds the configurations that constraints allow, by pruning.
#pragma once

#include <functional>

#include "tune/constraints/diagram.h"
#include "tune/constraints/evaluator.h"

namespace accelkit::tune {

// One try at building a diagram.
struct Effort {
  int64_t work;      // after which the try is given up, as Evaluator::work() counts
  size_t width = 0;  // if it is not zero, each layer is sampled down to about this many edges
};

// Tries that take from a fraction of a second to several seconds.
std::span<const Effort> usual_efforts();

// Makes the tries in turn, until one gives a complete diagram or one with `enough` configurations.
// Failing that, it returns the largest. `poll` is called many times a second, and may throw.
Diagram solve(Evaluator evaluator, const std::vector<Parameter>& parameters, size_t enough,
              std::span<const Effort> efforts, const std::function<void()>& poll);

}  // namespace accelkit::tune
