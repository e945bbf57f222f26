// Accesses by kernel and allocation, and by source line.
#include <set>

#include "base/statistics.h"
#include "reports/memory/observed.h"
#include "reports/memory/sums.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Row extent_cells(const MemoryUse& memory, RegionIndex index, const Heat& heat) {
  if (index == no_region) return Row(2);
  const Region& allocation = memory.allocations[index];
  if (allocation.block_bytes == 0) return {allocation.bytes, {}};
  return {allocation.bytes, percent(static_cast<double>(heat.touched_bytes(allocation)),
                                    static_cast<double>(allocation.bytes))};
}

std::set<NameId> unobserved_kernels(const MemoryUse& memory) {
  std::set<NameId> kernels;
  for (const Launch& launch : memory.launches) kernels.insert(launch.kernel);
  for (const Launch& launch : memory.launches) {
    if (launch.coverage == Coverage::whole || !launch.touches.empty()) kernels.erase(launch.kernel);
  }
  return kernels;
}

void list_allocations(const Trace& trace, size_t columns, const RowSink& sink) {
  const MemoryUse& memory = *trace.memory;
  const auto sums = sum_by_kernel_and_allocation(memory.launches);
  for (const auto* entry : greatest_first(sums, &KernelAccesses::accesses)) {
    const auto& [kernel, allocation] = entry->first;
    const KernelAccesses& sum = entry->second;
    Row row{trace.names[kernel], region_cell(allocation), sum.launches};
    append(row, count_cells(sum.counts));
    append(row, extent_cells(memory, allocation, sum.heat));
    row.emplace_back();
    if (!sum.lines.empty()) {
      const auto [file, line] = greatest_first(sum.lines, &AccessCounts::accesses)[0]->first;
      row.back() = source_label(trace, file, line);
    }
    sink(row);
  }
  for (const NameId kernel : unobserved_kernels(memory)) {
    Row row(columns);
    row.front() = trace.names[kernel];
    row.back() = "(not observed)";
    sink(row);
  }
}

Document by_allocation(const Input& input) {
  std::vector<Heading> columns{{"Kernel", Unit::text}, {"Allocation"}, {"Launches"}};
  add_count_columns(columns);
  columns.insert(columns.end(),
                 {{"Size", Unit::bytes}, {"Blocks Touched", Unit::percent}, {"Line", Unit::text}});
  return observed_listing(input, columns, needs_of(memory_part::blocks | memory_part::sites),
                          [count = columns.size()](const Trace& trace, const RowSink& sink) {
                            list_allocations(trace, count, sink);
                          });
}

void list_lines(const Trace& trace, const RowSink& sink) {
  std::map<std::tuple<NameId, NameId, uint32_t, RegionIndex>, AccessCounts> sums;
  for (const Launch& launch : trace.memory->launches) {
    for (const SourceSite& site : launch.sites)
      sums[{launch.kernel, site.file, site.line, site.allocation}].add(site.counts);
  }
  for (const auto* entry : greatest_first(sums, &AccessCounts::sectors_fetched)) {
    const auto& [kernel, file, line, allocation] = entry->first;
    Row row{trace.names[kernel], source_label(trace, file, line), region_cell(allocation)};
    append(row, count_cells(entry->second));
    sink(row);
  }
}

Document by_line(const Input& input) {
  std::vector<Heading> columns{{"Kernel", Unit::text}, {"Line", Unit::text}, {"Allocation"}};
  add_count_columns(columns);
  return observed_listing(input, columns, needs_of(memory_part::sites), list_lines);
}

}  // namespace

const Report access_summary{.name = "mem_access_sum",
                            .short_name = "accesses",
                            .title = "Accesses by kernel and allocation",
                            .names_kernels = true,
                            .make = by_allocation};

const Report line_access_summary{.name = "mem_line_sum",
                                 .short_name = "line_accesses",
                                 .title = "Accesses by source line",
                                 .names_kernels = true,
                                 .make = by_line};

}  // namespace accelkit
