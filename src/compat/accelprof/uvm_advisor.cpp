#include <set>

#include "analysis/memory_operators.h"
#include "analysis/memory_prefetch.h"
#include "base/text.h"
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {
namespace {

// Counts what began during an operator: ranges on its thread, or regions in its process.
class StartTimes {
 public:
  explicit StartTimes(const std::vector<Region>& regions) {
    for (const Region& region : regions) times_.emplace_back(region.process, region.allocated);
    std::ranges::sort(times_);
  }
  explicit StartTimes(const Events& ranges) {
    for (RowIndex row = 0; row < ranges.size(); ++row)
      times_.emplace_back(ranges[Ref::thread][row], ranges.start(row));
    std::ranges::sort(times_);
  }

  [[nodiscard]] int64_t during(uint32_t owner, Interval time) const {
    return std::ranges::upper_bound(times_, std::pair(owner, time.end)) -
           std::ranges::lower_bound(times_, std::pair(owner, time.start));
  }

 private:
  std::vector<std::pair<uint32_t, int64_t>> times_;
};

void print_totals(std::string_view title, std::string_view prefix, const RegionTotals& totals,
                  ResultFile& file) {
  file.print("{:12} max_size: {}\n", title, exact_size_text(totals.peak));
  print_tally(fmt::format("[{}Malloc]", prefix), totals.allocated, file);
  print_tally(fmt::format("[{}Free]", prefix), totals.released, file);
}

// Prints those of the step's planned regions that the launch touches.
void print_regions(std::string_view title, const Launch& launch, RegionIndex Touch::* which,
                   const std::vector<RegionIndex>& planned, const std::vector<Region>& regions,
                   ResultFile& file) {
  std::set<RegionIndex> touched;
  for (const Touch& touch : launch.touches) {
    if (std::ranges::binary_search(planned, touch.*which)) touched.insert(touch.*which);
  }
  file.print("       {} ({}): ", title, touched.size());
  for (const RegionIndex i : touched)
    file.print("{}:({}, {}), ", i, regions[i].address, regions[i].bytes);
  file.print("\n");
}

}  // namespace

std::filesystem::path write_uvm_advisor(const Trace& trace, const Place& place) {
  const MemoryUse& memory = memory_of(trace);
  const Events& ranges = trace[Kind::range];
  const PrefetchPlan plan = trace.memory ? plan_prefetches(trace) : PrefetchPlan();
  const MemoryTotals totals = memory_totals(trace);
  ResultFile file(place.folder / "uvm_advisor_opt.log");
  print_rule('-', file);
  print_totals("[Memory]", "Mem", totals.allocations, file);
  print_totals("[Tensor]", "Ten", totals.tensors, file);
  file.print("{:12} count: {:<10}\n", "[Op]", ranges.size());
  file.print("{:12} count: {:<10}\n", "[OpGroup]", plan.steps.size());
  print_rule('-', file);
  print_rule('=', file);

  const StartTimes operators(ranges);
  const StartTimes allocations(memory.allocations);
  const StartTimes tensors(memory.tensors);
  for (size_t id = 0; id < plan.steps.size(); ++id) {
    const PrefetchStep& step = plan.steps[id];
    const Launch& first = step.launches.front();
    const bool is_operator = step.range != no_row;
    const Interval time = is_operator ? Interval{ranges.start(step.range), ranges.end(step.range)}
                                      : Interval{max_time, max_time};
    file.print(
        "Op - {}, op_id: {}, pending_ops: {}, pending_kernels: {}, pending_mem_alloc: {}, "
        "pending_ten_alloc: {}\n",
        printable(is_operator ? operator_name(trace, step.range) : trace.names[first.kernel]), id,
        operators.during(first.thread, time), step.launches.size(),
        allocations.during(first.process, time), tensors.during(first.process, time));
    for (const Launch& launch : step.launches) {
      if (!launch.is_counted()) continue;
      file.print("   Kernel: {}, kernel_id: {}\n", printable(trace.names[launch.kernel]),
                 launch.number);
      print_regions("MemAlloc", launch, &Touch::allocation, step.allocations, memory.allocations,
                    file);
      print_regions("TenAlloc", launch, &Touch::tensor, step.tensors, memory.tensors, file);
    }
  }
  return file.finish();
}

}  // namespace accelkit::accelprof
