#include "reports/memory/observed.h"

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"

namespace accelkit {
namespace {

std::string reason_for(Coverage coverage, const MemoryUse& memory) {
  switch (coverage) {
    case Coverage::sampled_out:
      return fmt::format("left out by sampling 1 in {} of each kernel", memory.every);
    case Coverage::filtered_out:
      return fmt::format("with no '{}' in the name", join(memory.kernel_filter, "' or '"));
    case Coverage::outside_window:
      return "outside the recorded time";
    case Coverage::merged:
      return "counted with another launch of the same graph";
    default:
      return "that could not be instrumented";
  }
}

}  // namespace

bool warn_of_coverage(const Input& input, const Trace& trace) {
  const MemoryUse* memory = accesses_of(trace);
  if (memory == nullptr) {
    input.warn(trace,
               "No memory accesses were recorded; `accelkit profile -t memory` does that, for "
               "kernels on a device.");
    return false;
  }
  std::map<Coverage, int64_t> launches;
  for (const Launch& launch : memory->launches) ++launches[launch.coverage];
  int64_t unobserved = 0;
  std::vector<std::string> reasons;
  for (const auto& [coverage, count] : launches) {
    if (coverage <= Coverage::partial) continue;
    unobserved += count;
    reasons.push_back(fmt::format("{} {}", count, reason_for(coverage, *memory)));
  }
  if (unobserved > 0) {
    input.warn(trace,
               fmt::format("Not observed: {} of {} ({}). Counts are not scaled up.", unobserved,
                           counted(std::ssize(memory->launches), "launch", "launches"),
                           join(reasons, "; ")));
  }
  if (const int64_t partial = launches[Coverage::partial]) {
    input.warn(trace, fmt::format("{} may have made accesses that were not observed.",
                                  counted(partial, "launch", "launches")));
  }
  return true;
}

const MemoryUse* accesses_of(const Trace& trace) {
  return trace.memory && !trace.memory->backend.empty() ? trace.memory.get() : nullptr;
}

Needs needs_of(uint32_t memory_parts) {
  Needs needs;
  needs.memory_parts = memory_parts;
  return needs;
}

void for_each_observed(const Input& input, const Needs& needs,
                       const std::function<void(const Trace&)>& visit) {
  input.for_each_rank(needs, [&](const Trace& trace) {
    if (warn_of_coverage(input, trace)) visit(trace);
  });
}

Document observed_listing(const Input& input, std::vector<Heading> columns, const Needs& needs,
                          std::function<void(const Trace&, const RowSink&)> list) {
  return input.listing(std::move(columns), needs,
                       [input, list = std::move(list)](const Trace& trace, const RowSink& sink) {
                         if (warn_of_coverage(input, trace)) list(trace, sink);
                       });
}

void warn_of_cut_trace(const Input& input, const Trace& trace) {
  const MemoryUse& memory = *trace.memory;
  if (memory.trace_limit == 0) {
    input.warn(trace,
               "Accesses were counted but not traced; `accelkit profile -t mem_trace` does both.");
    return;
  }
  int64_t untraced = 0;
  for (const Launch& launch : memory.launches) accumulate(untraced, launch.untraced);
  if (untraced == 0) return;
  const auto first = std::ranges::find_if(memory.launches, &Launch::untraced);
  input.warn(trace, fmt::format("The trace was cut in launch {}, at its limit of {}, and lacks {}. "
                                "They are counted in the other reports.",
                                first->number, counted(memory.trace_limit, "access", "accesses"),
                                untraced));
}

void RankTable::add(const Trace& trace, const Row& row) {
  append(rows_.emplace_back(show_rank_ ? Row{trace.rank} : Row()), row);
}

Table RankTable::finish(std::string name, std::string title, std::vector<Heading> columns) && {
  if (show_rank_) columns.insert(columns.begin(), {"Rank"});
  return {std::move(columns), stored_rows(std::move(rows_)), std::move(name), std::move(title)};
}

Table RankTable::is_compact(std::string name, std::vector<Heading> columns) && {
  std::string title = columns[0].title;
  Table table = std::move(*this).finish(std::move(name), std::move(title), std::move(columns));
  table.is_compact = true;
  return table;
}

Cell region_cell(RegionIndex region) {
  return observed(region == no_region ? no_value : int64_t{region});
}

std::string allocation_label(const MemoryUse& memory, RegionIndex allocation) {
  if (allocation == no_region) return "(outside all)";
  const Region& region = memory.allocations[allocation];
  if (region.residence == Residence::address_range) return fmt::format("0x{:X}", region.address);
  return fmt::format("#{}{}", allocation, region.residence == Residence::module ? " (module)" : "");
}

void add_count_columns(std::vector<Heading>& columns) {
  columns.insert(columns.end(), {{"Loads"},
                                 {"Stores"},
                                 {"Atomics"},
                                 {"Bytes", Unit::bytes},
                                 {"Coalescing", Unit::percent},
                                 {"Sectors Needed", Unit::number, true},
                                 {"Sectors Fetched", Unit::number, true}});
}

Row count_cells(const AccessCounts& counts) {
  // Any access has a sector, so none means that they were not counted.
  const auto sectors = [](int64_t count) { return count > 0 ? Cell(count) : Cell(); };
  return {counts.loads,
          counts.stores,
          counts.atomics,
          counts.bytes,
          coalescing_cell(counts),
          sectors(counts.sectors_needed),
          sectors(counts.sectors_fetched)};
}

Cell coalescing_cell(const AccessCounts& counts) {
  if (counts.sectors_fetched == 0) return {};
  return percent(static_cast<double>(counts.sectors_needed),
                 static_cast<double>(counts.sectors_fetched));
}

std::string size_text(int64_t bytes) {
  return readable_bytes(static_cast<double>(bytes));
}

std::string source_label(const Trace& trace, NameId file, uint32_t line) {
  return fmt::format("{}:{}", trace.names[file], line);
}

}  // namespace accelkit
