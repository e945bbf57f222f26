#pragma once

#include "place/plan.h"

namespace accelkit::place {

// Gives each rank the network cards nearest to its GPUs or, without any, to its cores. A rank gets
// none if all are in other packages, since forcing a distant one is worse than leaving the choice.
void add_nics(const Machine& machine, Plan& plan);

}  // namespace accelkit::place
