// Decides whether a CI job passes. It never passes what it cannot judge.
#pragma once

#include "reports/diff/comparison.h"

namespace accelkit {

struct GateResult {
  // These are the exit statuses of `diff --fail-above`.
  enum class Status : uint8_t { passed = 0, failed = 1, inconclusive = 3 };

  Status status = Status::passed;
  std::vector<std::string> reasons = {};
};

// Judges the totals, and everything that takes a twentieth of the elapsed time or more.
GateResult apply_gate(const Comparison& comparison, double most_percent);

}  // namespace accelkit
