// What counts as right.
#pragma once

#include <optional>
#include <string>

#include "tune/verify/scan.h"

namespace accelkit::tune::verify {

struct Rule {
  Tolerance tolerance;
  std::optional<double> bias_limit;  // on the mean of error / max(1, |golden|)
  std::string description;
};

// `accumulation` is the number of terms that were summed into an element.
Rule rule_for_type(ElementType type, double accumulation);
Rule rule_for_tolerances(double atol, double rtol);

struct Judgement {
  bool passed;
  std::string reason;
};

// Both need every element to be finite.
Judgement judge(const Rule& rule, const Measures& measures, uint64_t count);
Judgement judge_by_baseline(const Measures& measures);

}  // namespace accelkit::tune::verify
