#pragma once

#include <map>

#include "reports/input.h"

namespace accelkit {

// Something whose time is compared between runs.
struct Subject {
  enum class Sort : uint8_t {
    total,
    kernel,
    transfer,
    communication,
    range,      // on the host
    range_work  // what it launched
  };

  Sort sort = Sort::total;
  std::string name;

  auto operator<=>(const Subject&) const = default;
};

struct Cost {
  double time = 0;
  double count = 0;
};

using Costs = std::map<Subject, Cost>;

// One run's costs, averaged over its ranks. Each set has the total `elapsed`.
struct RunCosts {
  static Subject elapsed() { return {Subject::Sort::total, "elapsed time"}; }

  Costs whole;             // but `elapsed` leaves start-up out
  Costs per_step;          // in the steady state
  std::string step_range;  // empty unless all ranks have steps
  int64_t ranks = 0;
};

// Throws Error if the run is instrumented, or holds nothing to compare.
RunCosts measure_run(const Input& input);

}  // namespace accelkit
