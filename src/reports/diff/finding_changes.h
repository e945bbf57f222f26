// Says which findings came or went. Their words hold times and line numbers, which differ from run
// to run, so findings are matched by their rule and by the functions that they name.
#pragma once

#include <set>

#include "engine/input.h"

namespace accelkit {

class RuleRunner;

struct SeenFinding {
  std::string rule;
  std::string where;   // without the names of hosts
  std::string cost;    // as in "12.0 ms (13%)"
  std::string advice;  // A baseline does not keep it.
  // Whether it lies so far above its rule's threshold that it did not cross that by chance, and
  // speaks of the program and not of the machine.
  bool is_firm = false;
  int64_t runs = 1;  // how many runs of its side have it
};

// Call this once the rules have seen all ranks.
std::vector<SeenFinding> findings_of(RuleRunner& rules, const std::set<std::string>& hosts);

// Adds a run's findings to those of its side's earlier runs.
void merge_findings(std::vector<SeenFinding>& side, const std::vector<SeenFinding>& run);

// Returns the findings that most of a side's runs have, and none of the other side's.
std::vector<SeenFinding> findings_only_in(std::vector<SeenFinding> side, int64_t runs,
                                          const std::vector<SeenFinding>& other);

}  // namespace accelkit
