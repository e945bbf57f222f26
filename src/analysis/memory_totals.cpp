#include "analysis/memory_totals.h"

#include "analysis/memory_history.h"
#include "base/statistics.h"

namespace accelkit {

void SizeTally::add(int64_t size) {
  ++count;
  if (size == no_value) {
    lacks_sizes = true;
  } else {
    accumulate(bytes, size);
  }
}

MemoryTotals memory_totals(const Trace& trace) {
  MemoryTotals all;
  for (const MemoryEvent& event : memory_history(trace)) {
    if (event.device == host_device) continue;
    RegionTotals& totals = event.is_tensor ? all.tensors : all.allocations;
    (event.allocates ? totals.allocated : totals.released).add(event.bytes);
    totals.peak = std::max(totals.peak, event.live_in_all);
  }
  return all;
}

void LaunchMeasure::add(const Launch& launch, int64_t value) {
  accumulate(total, value);
  if (most_in != nullptr && value <= most) return;
  most = value;
  most_in = &launch;
}

std::optional<double> LaunchTotals::accesses_per_page(int64_t peak_bytes) const {
  constexpr double page_bytes = 4096;
  if (peak_bytes <= 0) return std::nullopt;
  return static_cast<double>(accesses.total) * page_bytes / static_cast<double>(peak_bytes);
}

LaunchTotals launch_totals(std::span<const LaunchFootprint> footprints) {
  LaunchTotals totals;
  for (const LaunchFootprint& one : footprints) {
    if (!one.is_known) continue;
    ++totals.launches;
    totals.accesses.add(*one.launch, one.accesses);
    totals.allocations.add(*one.launch, one.allocations.regions);
    totals.allocation_bytes.add(*one.launch, one.allocations.bytes);
  }
  return totals;
}

}  // namespace accelkit
