#include "reports/memory/digest.h"

#include <fmt/core.h>

#include "analysis/memory_footprints.h"
#include "analysis/memory_operators.h"
#include "base/units.h"
#include "reports/compact_table.h"
#include "reports/memory/observed.h"
#include "reports/memory/sums.h"

namespace accelkit {

void MemoryDigest::Sum::add(const Launch& launch) {
  launches += launch.is_counted() ? 1 : 0;
  counts.add(launch.total());
}

void MemoryDigest::add_needs(Needs& needs) {
  add_operator_needs(needs);
  needs.memory_parts |= memory_part::blocks;
}

void MemoryDigest::add(const Trace& trace) {
  const MemoryUse* memory = accesses_of(trace);
  if (memory == nullptr) return;
  warn_of_coverage(input_, trace);
  backend_ = memory->backend;
  launches_ += std::ssize(memory->launches);
  const std::vector<RowIndex> operators = operators_of_launches(trace);
  for (size_t i = 0; i < operators.size(); ++i) {
    const Launch& launch = memory->launches[i];
    all_.add(launch);
    kernels_[trace.names[launch.kernel]].add(launch);
    if (operators[i] != no_row) operators_[operator_name(trace, operators[i])].add(launch);
  }
  for (const LaunchFootprint& launch : footprints_from_counts(*memory)) {
    working_set_ = std::max(working_set_, launch.allocations.bytes);
    footprint_ = std::max(footprint_, launch.allocations.footprint);
  }
  add_allocations(trace);
}

void MemoryDigest::add_allocations(const Trace& trace) {
  const MemoryUse& memory = *trace.memory;
  const std::string rank = input_.show_rank ? fmt::format("rank {}, ", trace.rank) : "";
  for (const auto& [index, sum] : sum_by_allocation(memory.launches)) {
    const Region& allocation = memory.allocations[index];
    allocations_.emplace(sum.accesses(),
                         Row{rank + allocation_label(memory, index), allocation.bytes,
                             sum.accesses(), sum.heat.map(allocation)});
    if (allocations_.size() > most_rows_) allocations_.erase(std::prev(allocations_.end()));
  }
}

void MemoryDigest::add_lead(std::vector<std::string>& lead) const {
  if (backend_.empty()) return;
  const std::string launches = counted(launches_, "launch", "launches");
  lead.push_back(fmt::format(
      "Under {}, {} made {}, of {} in all.", backend_,
      all_.launches == launches_ ? launches
                                 : fmt::format("the {} observed of {}", all_.launches, launches),
      counted(all_.accesses(), "access", "accesses"), size_text(all_.counts.bytes)));
  if (all_.launches == 0) return;
  lead.push_back(fmt::format("The largest working set was {}, and the largest footprint {}.",
                             size_text(working_set_), size_text(footprint_)));
}

Table MemoryDigest::sum_table(std::string name, std::string title,
                              const std::map<std::string, Sum>& sums) const {
  std::vector<Row> rows;
  for (const auto* entry : greatest_first(sums, &Sum::accesses)) {
    const auto& [label, sum] = *entry;
    if (rows.size() == most_rows_ || sum.launches == 0) continue;
    rows.push_back(
        {label, sum.launches, sum.accesses(), sum.counts.bytes, coalescing_cell(sum.counts)});
  }
  return compact_table(std::move(name),
                       {{std::move(title), Unit::text},
                        {"Launches"},
                        {"Accesses"},
                        {"Bytes", Unit::bytes},
                        {"Coalescing", Unit::percent}},
                       std::move(rows));
}

void MemoryDigest::finish(Document& document) const {
  add_lead(document.lead);
  document.tables.push_back(sum_table("kernel_accesses", "Kernels by accesses", kernels_));
  document.tables.push_back(sum_table("operator_accesses", "Operators and ranges", operators_));
  std::vector<Row> rows;
  for (const auto& [accesses, row] : allocations_) rows.push_back(row);
  document.tables.push_back(compact_table("allocations",
                                          {{"Allocations", Unit::text},
                                           {"Size", Unit::bytes},
                                           {"Accesses"},
                                           {"From start to end", Unit::text}},
                                          std::move(rows)));
}

}  // namespace accelkit
