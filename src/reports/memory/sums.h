#pragma once

#include "reports/memory/heat.h"

namespace accelkit {

// What all launches of one kernel did to one allocation.
struct KernelAccesses {
  int64_t launches = 0;
  AccessCounts counts;
  Heat heat;                                                  // with memory_part::blocks
  std::map<std::pair<NameId, uint32_t>, AccessCounts> lines;  // with ::sites, by file and line

  [[nodiscard]] int64_t accesses() const { return counts.accesses(); }
};

std::map<std::pair<NameId, RegionIndex>, KernelAccesses> sum_by_kernel_and_allocation(
    std::span<const Launch> launches);

// What some launches did to one allocation.
struct AllocationAccesses {
  AccessCounts counts;
  Heat heat;

  [[nodiscard]] int64_t accesses() const { return counts.accesses(); }
};

// Without the accesses outside all allocations.
std::map<RegionIndex, AllocationAccesses> sum_by_allocation(std::span<const Launch> launches);

}  // namespace accelkit
