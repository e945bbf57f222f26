#pragma once

#include "place/machine.h"

namespace accelkit::place {

// One rank's part of a node.
struct Share {
  CoreList cores;
  Numbers cpus;
  Numbers memory;
  std::vector<int> gpus;  // indexes into Machine::gpus
  std::vector<int> nics;  // indexes into Machine::nics
};

// A Share for each local rank.
using Plan = std::vector<Share>;

enum class GpuChoice {
  share,      // all GPUs are dealt out
  one_each,   // a rank gets the first of its share
  by_number,  // rank r uses GPU r, whatever we do
};

// Depends on nothing else, so that all ranks of a node come to the same plan. docs/placement.md has
// its promises. Throws Error if no core is usable.
Plan make_plan(const Machine& machine, int ranks, GpuChoice choice);

// For ranks whose CPUs are chosen already: deals out only the devices.
Plan plan_devices(const Machine& machine, const std::vector<Numbers>& cpus, GpuChoice choice);

}  // namespace accelkit::place
