#include <fmt/core.h>

#include "analysis/memory_operators.h"
#include "analysis/memory_prefetch.h"
#include "reports/memory/observed.h"
#include "reports/report.h"

namespace accelkit {
namespace {

std::string describe(const PrefetchPlan& plan, const MemoryUse& memory) {
  const bool exceeds = memory.device_bytes != no_value && plan.footprint > memory.device_bytes;
  std::string text = fmt::format("The footprint is {}", size_text(plan.footprint));
  text += memory.device_bytes == no_value
              ? ", and the device's size is not known"
              : fmt::format(", which {} the device's {}", exceeds ? "exceeds" : "fits",
                            size_text(memory.device_bytes));
  if (plan.is_by_tensor) {
    text += ": prefetch single tensors, so that nothing needed is evicted.";
  } else {
    text += exceeds ? ": prefetch each allocation only just before its step."
                    : ": prefetch whole allocations.";
  }
  if (!plan.has_shared_memory) text += " No memory is managed, so the plan is as if all were.";
  return text;
}

void add_step(const Trace& trace, const PrefetchPlan& plan, const PrefetchStep& step,
              RankTable& table) {
  const MemoryUse& memory = *trace.memory;
  const Launch& first = step.launches.front();
  const std::string name =
      step.range != no_row ? operator_name(trace, step.range) : trace.names[first.kernel];
  const auto add = [&](const char* level, std::span<const RegionIndex> chosen,
                       std::span<const Region> regions) {
    for (const RegionIndex index : chosen) {
      table.add(trace, {first.number, name, level, region_cell(index),
                        static_cast<int64_t>(regions[index].address), regions[index].bytes});
    }
  };
  add("allocation", plan.is_by_tensor ? step.bare_allocations : step.allocations,
      memory.allocations);
  if (plan.is_by_tensor) add("tensor", step.tensors, memory.tensors);
  if (std::ranges::count(step.launches, Coverage::whole, &Launch::coverage) <
      std::ssize(step.launches)) {
    table.add(trace, {first.number, name, "(not observed)", {}, {}, {}});
  }
}

Document make(const Input& input) {
  Needs needs;
  add_operator_needs(needs);
  RankTable table(input);
  std::vector<std::string> lead;
  for_each_observed(input, needs, [&](const Trace& trace) {
    const PrefetchPlan plan = plan_prefetches(trace);
    lead.push_back((input.show_rank ? fmt::format("Rank {}: ", trace.rank) : "") +
                   describe(plan, *trace.memory));
    for (const PrefetchStep& step : plan.steps) add_step(trace, plan, step, table);
  });
  return {lead,
          {std::move(table).finish("", "",
                                   {{"Launch"},
                                    {"Before", Unit::text},
                                    {"Prefetch", Unit::text},
                                    {"Number"},
                                    {"Address", Unit::address},
                                    {"Size", Unit::bytes}})}};
}

}  // namespace

const Report prefetch_plan{.name = "uvm_advisor",
                           .short_name = "prefetch_plan",
                           .title = "What to prefetch before each operator or kernel",
                           .names_kernels = true,
                           .make = make};

}  // namespace accelkit
