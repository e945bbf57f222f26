#pragma once

#include "place/plan.h"

namespace accelkit::place {

// For each rank, ascending indexes into Machine::gpus.
using GpuShares = std::vector<std::vector<int>>;

// Every rank gets a GPU if there is any. Cards are loaded evenly, and so are a card's parts.
// Unless the choice is by_number, the shares follow the order of the cores that they are near.
GpuShares deal_gpus(const Machine& machine, int ranks, GpuChoice choice);

}  // namespace accelkit::place
