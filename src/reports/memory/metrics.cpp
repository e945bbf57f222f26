#include "analysis/memory_footprints.h"
#include "analysis/memory_history.h"
#include "base/statistics.h"
#include "reports/memory/observed.h"
#include "reports/report.h"

namespace accelkit {
namespace {

constexpr double page_bytes = 4096;

void add_totals(const Trace& trace, std::span<const LaunchFootprint> known, RankTable& table) {
  const MemoryUse& memory = *trace.memory;
  int64_t accesses = 0;
  for (const LaunchFootprint& launch : known) accumulate(accesses, launch.accesses);
  int64_t allocations = 0;
  int64_t peak = no_value;
  for (const MemoryEvent& event : memory_history(trace)) {
    if (event.is_tensor || !event.allocates) continue;
    ++allocations;
    peak = std::max(peak, event.live_in_all);
  }
  Cell per_page;
  if (peak > 0) per_page = static_cast<double>(accesses) * page_bytes / static_cast<double>(peak);
  table.add(trace, {"Allocations", observed(allocations > 0 ? allocations : no_value)});
  table.add(trace, {"Peak bytes", observed(peak)});
  table.add(trace, {"Launches", std::ssize(memory.launches)});
  table.add(trace, {"Launches observed", std::ssize(known)});
  table.add(trace, {"Accesses", accesses});
  table.add(trace, {"Accesses per 4 KiB of the peak", per_page});
}

void add_per_launch(const Trace& trace, std::span<const LaunchFootprint> known, RankTable& table) {
  if (known.empty()) return;
  const auto add = [&](const char* label, auto measure) {
    double sum = 0;
    for (const LaunchFootprint& launch : known) sum += static_cast<double>(measure(launch));
    const LaunchFootprint& most = *std::ranges::max_element(known, {}, measure);
    table.add(trace, {label, sum / static_cast<double>(known.size()), measure(most),
                      most.launch->number, trace.names[most.launch->kernel]});
  };
  add("Accesses", [](const LaunchFootprint& launch) { return launch.accesses; });
  add("Allocations touched",
      [](const LaunchFootprint& launch) { return launch.allocations.regions; });
  add("Their bytes", [](const LaunchFootprint& launch) { return launch.allocations.bytes; });
}

void add_kernels(const Trace& trace, std::span<const LaunchFootprint> all, RankTable& table) {
  struct Sum {
    int64_t launches = 0;
    int64_t known = 0;
    int64_t accesses = 0;
    int64_t working_set = no_value;
  };
  std::map<NameId, Sum> sums;
  for (const LaunchFootprint& launch : all) {
    Sum& sum = sums[launch.launch->kernel];
    ++sum.launches;
    if (!launch.is_known) continue;
    ++sum.known;
    accumulate(sum.accesses, launch.accesses);
    sum.working_set = std::max(sum.working_set, launch.allocations.bytes);
  }
  for (const auto* entry : greatest_first(sums, &Sum::launches)) {
    const auto& [kernel, sum] = *entry;
    table.add(trace,
              {trace.names[kernel], sum.launches, sum.known,
               observed(sum.known > 0 ? sum.accesses : no_value), observed(sum.working_set)});
  }
}

Document make(const Input& input) {
  Needs needs = needs_of(memory_part::launches);
  add_history_needs(needs);
  RankTable totals(input);
  RankTable per_launch(input);
  RankTable kernels(input);
  for_each_observed(input, needs, [&](const Trace& trace) {
    std::vector<LaunchFootprint> launches = footprints_from_counts(*trace.memory);
    add_kernels(trace, launches, kernels);
    std::erase_if(launches, [](const LaunchFootprint& launch) { return !launch.is_known; });
    add_totals(trace, launches, totals);
    add_per_launch(trace, launches, per_launch);
  });
  return {{},
          {std::move(totals).is_compact("totals", {{"Total", Unit::text}, {"Value"}}),
           std::move(per_launch)
               .is_compact("per_launch", {{"Per launch", Unit::text},
                                          {"Mean"},
                                          {"Most"},
                                          {"In launch"},
                                          {"Kernel", Unit::text}}),
           std::move(kernels).is_compact("kernels", {{"Kernel", Unit::text},
                                                     {"Launches"},
                                                     {"Observed"},
                                                     {"Accesses"},
                                                     {"Working set", Unit::bytes}})}};
}

}  // namespace

const Report memory_metrics{.name = "app_metric",
                            .short_name = "memory_metrics",
                            .title = "Totals of allocations, launches and accesses",
                            .names_kernels = true,
                            .make = make};

}  // namespace accelkit
