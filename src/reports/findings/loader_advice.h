#pragma once

#include "reports/findings/rule.h"
#include "reports/findings/source_places.h"

namespace accelkit {

// Says what to do about a loop that waits for its DataLoader. `lines` come from loader_lines(). If
// one of them holds most of the wait, the advice begins with it, since workers only hide its cost.
std::string loader_advice(const Rank& rank, const StackCosts& lines);

}  // namespace accelkit
