// The rules that decide whether an output is right.
#pragma once

#include <optional>
#include <string>

#include "tune/verify/scan.h"

namespace accelkit::tune::verify {

struct Rule {
  Tolerance tolerance;
  std::optional<double> bias_limit;  // This limits the mean of error / max(scale, |golden|).
  std::string description;
};

// `accumulation` is the number of terms that were summed into an element. Without a `scale`, each
// element's comes from the golden's values around it.
Rule rule_for_type(ElementType type, double accumulation, std::optional<double> scale);
Rule rule_for_tolerances(double atol, double rtol);

struct Judgement {
  enum class Result { passed, failed, undecided };

  Result result;
  std::string reason;

  [[nodiscard]] bool passed() const { return result == Result::passed; }
};

// Both need Measures::not_finite to be all zero. A judgement is undecided if the rule would pass a
// wrong output as readily as a right one.
Judgement judge(const Rule& rule, const Measures& measures, const Tensor& output);
Judgement judge_by_baseline(const Measures& measures);

}  // namespace accelkit::tune::verify
