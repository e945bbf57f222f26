#pragma once

// What the rules on memory share.

#include "reports/findings/rule.h"
#include "reports/memory/uses.h"

namespace accelkit {

// "allocation #3".
std::string allocation_place(const MemoryUse& memory, RegionIndex allocation);

// Drops findings too small to act on, and folds all but the costliest few into one.
std::vector<Finding> worth_telling(std::vector<Finding> findings);

// One allocation, as a rule sees it.
struct Suspect {
  const Trace& trace;
  const Uses& uses;
  RegionIndex index;
  const Region& region;

  [[nodiscard]] std::string place() const { return allocation_place(*trace.memory, index); }
};

using Judge = std::function<std::vector<Finding>(const Suspect&)>;

// What is worth telling of the findings on each allocation. Needs those of Uses.
std::vector<Finding> judge_allocations(const Rank& rank, const Judge& judge);

}  // namespace accelkit
