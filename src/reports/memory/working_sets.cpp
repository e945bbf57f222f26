#include <fmt/core.h>

#include "analysis/memory_footprints.h"
#include "analysis/memory_operators.h"
#include "reports/memory/observed.h"
#include "reports/report.h"

namespace accelkit {
namespace {

// The most of any one launch.
struct Workload {
  int64_t working_set = no_value;
  int64_t footprint = 0;

  void add(const WorkingSet& set, bool is_known) {
    if (is_known) working_set = std::max(working_set, set.bytes);
    footprint = std::max(footprint, set.footprint);
  }

  void describe(std::string_view regions, std::vector<std::string>& lead) const {
    if (working_set == no_value) return;
    lead.push_back(fmt::format("No observed launch touched more than {} of {}; up to {} were live.",
                               size_text(working_set), regions, size_text(footprint)));
  }
};

Row set_cells(const WorkingSet& set, bool is_known) {
  return is_known ? Row{set.regions, set.bytes, set.footprint} : Row{{}, {}, set.footprint};
}

Document make(const Input& input, bool from_trace) {
  Needs needs = needs_of(from_trace ? memory_part::accesses : memory_part::launches);
  add_operator_needs(needs);
  RankTable table(input);
  Workload allocations;
  Workload tensors;
  for_each_observed(input, needs, [&](const Trace& trace) {
    const MemoryUse& memory = *trace.memory;
    if (from_trace) warn_of_cut_trace(input, trace);
    const bool has_tensors = std::ranges::any_of(memory.allocations, &Region::holds_tensors);
    const std::vector<RowIndex> operators = operators_of_launches(trace);
    const auto launches =
        from_trace ? footprints_from_trace(memory) : footprints_from_counts(memory);
    for (size_t i = 0; i < launches.size(); ++i) {
      const LaunchFootprint& one = launches[i];
      Row row{one.launch->number, observed(one.is_known ? one.accesses : no_value)};
      append(row, set_cells(one.allocations, one.is_known));
      append(row, has_tensors ? set_cells(one.tensors, one.is_known) : Row(3));
      append(row, {trace.names[one.launch->kernel], operator_name(trace, operators[i])});
      table.add(trace, row);
      allocations.add(one.allocations, one.is_known);
      if (has_tensors) tensors.add(one.tensors, one.is_known);
    }
  });
  Document document{{},
                    {std::move(table).finish("", "",
                                             {{"Launch"},
                                              {"Accesses"},
                                              {"Allocations"},
                                              {"Working Set", Unit::bytes},
                                              {"Footprint", Unit::bytes},
                                              {"Tensors", Unit::number, true},
                                              {"Tensor Set", Unit::bytes, true},
                                              {"Tensor Footprint", Unit::bytes, true},
                                              {"Kernel", Unit::text},
                                              {"Operator", Unit::text}})}};
  allocations.describe("allocations", document.lead);
  tensors.describe("tensors", document.lead);
  return document;
}

}  // namespace

const Report working_sets{.name = "app_analysis",
                          .short_name = "working_sets",
                          .title = "Each launch's working set and footprint",
                          .names_kernels = true,
                          .make = [](const Input& input) { return make(input, false); }};

const Report traced_working_sets{
    .name = "app_analysis_cpu",
    .short_name = "traced_working_sets",
    .title = "Working sets and footprints, from the trace of each access",
    .names_kernels = true,
    .make = [](const Input& input) { return make(input, true); }};

}  // namespace accelkit
