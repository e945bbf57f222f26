// From hwloc's objects to a Machine's.
#pragma once

#include <hwloc.h>

#include "place/machine.h"

namespace accelkit::place {

Numbers numbers_in(hwloc_const_bitmap_t bitmap);

std::vector<Core> cores_in(hwloc_topology_t topology);

// For a topology that was loaded with its I/O objects.
void add_described_devices(hwloc_topology_t topology, Machine& machine);

}  // namespace accelkit::place
