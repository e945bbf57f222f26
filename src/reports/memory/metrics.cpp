#include "analysis/memory_history.h"
#include "analysis/memory_totals.h"
#include "base/statistics.h"
#include "reports/memory/observed.h"
#include "reports/report.h"

namespace accelkit {
namespace {

void add_totals(const Trace& trace, const LaunchTotals& launches, RankTable& table) {
  const RegionTotals allocations = memory_totals(trace).allocations;
  const bool has_allocations = allocations.allocated.count > 0;
  const std::optional<double> per_page = launches.accesses_per_page(allocations.peak);
  table.add(trace, {"Allocations", has_allocations ? Cell(allocations.allocated.count) : Cell()});
  table.add(trace, {"Peak bytes", has_allocations ? Cell(allocations.peak) : Cell()});
  table.add(trace, {"Launches", std::ssize(trace.memory->launches)});
  table.add(trace, {"Launches observed", launches.launches});
  table.add(trace, {"Accesses", launches.accesses.total});
  table.add(trace, {"Accesses per 4 KiB of the peak", per_page ? Cell(*per_page) : Cell()});
}

void add_per_launch(const Trace& trace, const LaunchTotals& totals, RankTable& table) {
  if (totals.launches == 0) return;
  const auto add = [&](const char* label, const LaunchMeasure& measure) {
    const double mean = static_cast<double>(measure.total) / static_cast<double>(totals.launches);
    table.add(trace, {label, mean, measure.most, measure.most_in->number,
                      trace.names[measure.most_in->kernel]});
  };
  add("Accesses", totals.accesses);
  add("Allocations touched", totals.allocations);
  add("Their bytes", totals.allocation_bytes);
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
    const std::vector<LaunchFootprint> footprints = footprints_from_counts(*trace.memory);
    const LaunchTotals launches = launch_totals(footprints);
    add_kernels(trace, footprints, kernels);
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
