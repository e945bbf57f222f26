// A rank's totals of device memory and of accesses, which the report app_metric and accelprof's
// result files both print.
#pragma once

#include "analysis/memory_footprints.h"
#include "model/trace.h"

namespace accelkit {

// The number of some operations, and the sum of their sizes.
struct SizeTally {
  int64_t count = 0;
  int64_t bytes = 0;
  bool lacks_sizes = false;

  // The size is no_value if it was not observed.
  void add(int64_t size);
};

// The totals of one kind of region, allocations or tensors, over all devices.
struct RegionTotals {
  SizeTally allocated;
  SizeTally released;
  int64_t peak = 0;  // the most bytes that were live at one time
};

struct MemoryTotals {
  RegionTotals allocations;
  RegionTotals tensors;
};

// The trace must have the columns of add_history_needs().
MemoryTotals memory_totals(const Trace& trace);

// The sum and the maximum of one number over launches.
struct LaunchMeasure {
  int64_t total = 0;
  int64_t most = 0;
  const Launch* most_in = nullptr;  // the first launch that reached the maximum

  void add(const Launch& launch, int64_t value);
};

// The totals of the launches whose accesses were observed.
struct LaunchTotals {
  int64_t launches = 0;
  LaunchMeasure accesses;
  LaunchMeasure allocations;       // the number of those that a launch touched
  LaunchMeasure allocation_bytes;  // their whole size

  // Returns the accesses for each 4 KiB of the peak, or nothing if no memory was allocated.
  [[nodiscard]] std::optional<double> accesses_per_page(int64_t peak_bytes) const;
};

LaunchTotals launch_totals(std::span<const LaunchFootprint> footprints);

}  // namespace accelkit
