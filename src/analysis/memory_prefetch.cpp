#include "analysis/memory_prefetch.h"

#include "analysis/memory_footprints.h"
#include "analysis/memory_operators.h"

namespace accelkit {
namespace {

void sort_and_thin(std::vector<RegionIndex>& regions) {
  std::ranges::sort(regions);
  regions.erase(std::unique(regions.begin(), regions.end()), regions.end());
}

void choose_regions(const Trace& trace, Residence wanted, PrefetchStep& step) {
  const MemoryUse& memory = *trace.memory;
  const int64_t start =
      step.range != no_row ? trace[Kind::range].start(step.range) : step.launches[0].time;
  for (const Launch& launch : step.launches) {
    for (const Touch& touch : launch.touches) {
      if (touch.allocation == no_region) continue;
      const Region& allocation = memory.allocations[touch.allocation];
      if (allocation.residence != wanted || allocation.allocated > start) continue;
      step.allocations.push_back(touch.allocation);
      if (touch.tensor == no_region) {
        step.bare_allocations.push_back(touch.allocation);
      } else if (memory.tensors[touch.tensor].allocated <= start) {
        step.tensors.push_back(touch.tensor);
      }
    }
  }
  for (auto* regions : {&step.allocations, &step.tensors, &step.bare_allocations})
    sort_and_thin(*regions);
}

}  // namespace

PrefetchPlan plan_prefetches(const Trace& trace) {
  const MemoryUse& memory = *trace.memory;
  PrefetchPlan plan;
  for (const LaunchFootprint& launch : footprints_from_counts(memory))
    plan.footprint = std::max(plan.footprint, launch.allocations.footprint);
  // Without the device's size, tensors are the choice that cannot thrash.
  plan.is_by_tensor = std::ranges::any_of(memory.allocations, &Region::holds_tensors) &&
                      (memory.device_bytes == no_value || plan.footprint > memory.device_bytes);
  plan.has_shared_memory =
      std::ranges::count(memory.allocations, Residence::shared, &Region::residence) > 0;

  const std::vector<RowIndex> operators = operators_of_launches(trace);
  for (size_t first = 0, end = 0; first < operators.size(); first = end) {
    end = first + 1;
    while (end < operators.size() && operators[end] == operators[first] && operators[end] != no_row)
      ++end;
    PrefetchStep step{operators[first], std::span(memory.launches).subspan(first, end - first)};
    choose_regions(trace, plan.has_shared_memory ? Residence::shared : Residence::device, step);
    plan.steps.push_back(std::move(step));
  }
  return plan;
}

}  // namespace accelkit
