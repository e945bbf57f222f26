// Divides a finding's cost among the ranges or calls that the host was in when it arose.
#pragma once

#include "reports/findings/rule.h"
#include "reports/findings/timeline.h"

namespace accelkit {

struct Place {
  std::string name;  // The name is empty for the cost that lies in none of the other places.
  int64_t cost = 0;
  bool is_call = false;
  bool has_long_gaps = false;  // Most of the cost is in gaps too long for an operator's overhead.
};

// Up to three named places and the rest, costliest first. Their costs add up to the account's.
//
// Ranges nest, so the choice is made in turns. Each takes the tightest range that holds 40% of the
// cost that is left, or else the one that holds most. If "forward" holds 70 ms of gaps, 50 ms of
// them inside "attention", the places are "attention" with 50 ms and "forward" with 20 ms.
std::vector<Place> places_of(const Rank& rank, const Account& account);

}  // namespace accelkit
