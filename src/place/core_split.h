#pragma once

#include <span>

#include "place/machine.h"

namespace accelkit::place {

struct Split {
  std::vector<CoreList> shares;  // each with its fast cores first
  CoreList spare;                // left over, so that the shares are equal
};

// Divides cores among no more ranks than that, along packages, nodes and L3 domains. Those limits
// may leave one share much larger than another.
Split split_cores(const Machine& machine, std::span<const int> cores, int ranks);

// How many L3 domains the cores, which are in order, belong to.
int count_l3(const Machine& machine, std::span<const int> cores);

}  // namespace accelkit::place
