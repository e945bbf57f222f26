#pragma once

#include "place/machine.h"

namespace accelkit::place {

// The cores of each rank, given the usable cores that it would best run on.
std::vector<CoreList> deal_cores(const Machine& machine, const std::vector<CoreList>& homes);

}  // namespace accelkit::place
