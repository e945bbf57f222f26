#pragma once

#include "model/memory.h"

namespace accelkit {

// How much of one kind of region a launch needed, against how much there was.
struct WorkingSet {
  int64_t regions = 0;    // that it touched
  int64_t bytes = 0;      // their whole size
  int64_t footprint = 0;  // the bytes that were live on its device
};

struct LaunchFootprint {
  const Launch* launch = nullptr;
  bool is_known = false;  // if not, only the footprints are
  int64_t accesses = 0;
  WorkingSet allocations;
  WorkingSet tensors;
};

// One for each launch, from what its collector counted. Needs memory_part::launches.
std::vector<LaunchFootprint> footprints_from_counts(const MemoryUse& memory);

// The same from the address of each access, which checks the collector's counting. A launch is
// known only if all of its accesses were traced. Needs memory_part::accesses.
std::vector<LaunchFootprint> footprints_from_trace(const MemoryUse& memory);

}  // namespace accelkit
