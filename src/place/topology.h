#pragma once

#include "place/machine.h"

namespace accelkit::place {

// The cores that our cpuset allows are usable, whatever our affinity. The GPUs are those that can
// be opened, whatever our variables hide.
Machine this_machine();

// From a file that `lstopo` wrote. Throws Error.
Machine machine_in_file(const std::string& path);

}  // namespace accelkit::place
