#pragma once

#include "model/memory.h"

namespace accelkit {

// What to have on the device before an operator, or before a launch that is in none.
struct PrefetchStep {
  RowIndex range = no_row;  // the operator's
  std::span<const Launch> launches;
  // What its counted launches touch and is older than it. In order, each once.
  std::vector<RegionIndex> allocations;
  std::vector<RegionIndex> tensors;
  std::vector<RegionIndex> bare_allocations;  // those touched outside any tensor
};

struct PrefetchPlan {
  std::vector<PrefetchStep> steps;
  int64_t footprint = 0;  // the most that was live on a device at a launch
  // Whole allocations make fewer, larger transfers, but evict what is needed if they do not fit.
  bool is_by_tensor = false;
  // If no allocation is shared with the host, the plan is for all of them, as if they were.
  bool has_shared_memory = false;
};

// Needs add_operator_needs().
PrefetchPlan plan_prefetches(const Trace& trace);

}  // namespace accelkit
