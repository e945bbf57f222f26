// Finds the configurations that constraints allow, by pruning.
#pragma once

#include <functional>

#include "tune/constraints/diagram.h"
#include "tune/constraints/evaluator.h"

namespace accelkit::tune {

// The limits of one attempt to build a diagram.
struct Effort {
  int64_t work;  // The attempt is given up after this much of Evaluator::work().
  // If the width is not zero, each layer is sampled down to about this many edges.
  size_t width = 0;
};

// Returns attempts that take from a fraction of a second to several seconds.
std::span<const Effort> usual_efforts();

// Makes the attempts in turn, until one gives a complete diagram or one with `enough`
// configurations. Failing that, it returns the largest. `poll` is called many times a second, and
// may throw.
Diagram solve(Evaluator evaluator, const std::vector<Parameter>& parameters, size_t enough,
              std::span<const Effort> efforts, const std::function<void()>& poll);

}  // namespace accelkit::tune
