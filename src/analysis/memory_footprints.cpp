#include "analysis/memory_footprints.h"

#include <set>

#include "base/statistics.h"

namespace accelkit {
namespace {

struct Touched {
  int64_t accesses = 0;
  std::set<RegionIndex> allocations;
  std::set<RegionIndex> tensors;
};

WorkingSet working_set(const std::set<RegionIndex>& touched, std::span<const Region> regions,
                       int64_t footprint) {
  WorkingSet set{.footprint = footprint};
  for (const RegionIndex index : touched) {
    if (index == no_region || regions[index].device == host_device) continue;
    ++set.regions;
    accumulate(set.bytes, regions[index].bytes);
  }
  return set;
}

// `find(launch, live allocations, live tensors)` gives what it touched, if that is known.
template <class Find>
std::vector<LaunchFootprint> footprints(const MemoryUse& memory, Find find) {
  LiveRegions allocations(memory.allocations);
  LiveRegions tensors(memory.tensors);
  std::vector<LaunchFootprint> all;
  all.reserve(memory.launches.size());
  for (const Launch& launch : memory.launches) {
    allocations.advance_to(launch.time);
    tensors.advance_to(launch.time);
    Touched touched;
    const bool is_known = launch.is_counted() && find(launch, allocations, tensors, touched);
    all.push_back({&launch, is_known, touched.accesses,
                   working_set(touched.allocations, memory.allocations,
                               allocations.bytes_on(launch.process, launch.device)),
                   working_set(touched.tensors, memory.tensors,
                               tensors.bytes_on(launch.process, launch.device))});
  }
  return all;
}

}  // namespace

std::vector<LaunchFootprint> footprints_from_counts(const MemoryUse& memory) {
  return footprints(
      memory, [](const Launch& launch, const LiveRegions&, const LiveRegions&, Touched& touched) {
        touched.accesses = launch.total().accesses();
        for (const Touch& touch : launch.touches) {
          touched.allocations.insert(touch.allocation);
          touched.tensors.insert(touch.tensor);
        }
        return true;
      });
}

std::vector<LaunchFootprint> footprints_from_trace(const MemoryUse& memory) {
  return footprints(memory, [&](const Launch& launch, const LiveRegions& allocations,
                                const LiveRegions& tensors, Touched& touched) {
    if (memory.trace_limit == 0 || launch.untraced > 0) return false;
    if (!launch.read_accesses) return true;
    launch.read_accesses([&](const Access& access) {
      ++touched.accesses;
      touched.allocations.insert(allocations.find(launch.process, access.address));
      touched.tensors.insert(tensors.find(launch.process, access.address));
    });
    return true;
  });
}

}  // namespace accelkit
