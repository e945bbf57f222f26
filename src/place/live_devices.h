#pragma once

#include "place/machine.h"

namespace accelkit::place {

// Adds the GPUs that this process could open, and the fast network cards that are up, from the
// /sys, /proc and /dev under `root`. It wakes no device and reads no PCI configuration space, which
// is what makes hwloc's own discovery slow.
void add_live_devices(const std::string& root, Machine& machine);

}  // namespace accelkit::place
