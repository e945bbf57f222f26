#include "reports/memory/sums.h"

namespace accelkit {

std::map<std::pair<NameId, RegionIndex>, KernelAccesses> sum_by_kernel_and_allocation(
    std::span<const Launch> launches) {
  std::map<std::pair<NameId, RegionIndex>, KernelAccesses> sums;
  for (const Launch& launch : launches) {
    const Touch* last = nullptr;
    for (const Touch& touch : launch.touches) {
      KernelAccesses& sum = sums[{launch.kernel, touch.allocation}];
      if (last == nullptr || last->allocation != touch.allocation) ++sum.launches;
      sum.counts.add(touch.counts);
      last = &touch;
    }
    for (const BlockRun& run : launch.blocks) sums[{launch.kernel, run.allocation}].heat.add(run);
    for (const SourceSite& site : launch.sites)
      sums[{launch.kernel, site.allocation}].lines[{site.file, site.line}].add(site.counts);
  }
  return sums;
}

std::map<RegionIndex, AllocationAccesses> sum_by_allocation(std::span<const Launch> launches) {
  std::map<RegionIndex, AllocationAccesses> sums;
  for (const Launch& launch : launches) {
    for (const Touch& touch : launch.touches) sums[touch.allocation].counts.add(touch.counts);
    for (const BlockRun& run : launch.blocks) sums[run.allocation].heat.add(run);
  }
  sums.erase(no_region);
  return sums;
}

}  // namespace accelkit
