// What the reports on accesses share.
#pragma once

#include "engine/input.h"
#include "model/memory.h"

namespace accelkit {

// Null unless the rank's accesses were recorded.
const MemoryUse* accesses_of(const Trace& trace);

Needs needs_of(uint32_t memory_parts);

// These two are Input's, for the ranks whose accesses were recorded. They warn of the others, and
// of every launch that was not observed.
void for_each_observed(const Input& input, const Needs& needs,
                       const std::function<void(const Trace&)>& visit);
Document observed_listing(const Input& input, std::vector<Heading> columns, const Needs& needs,
                          std::function<void(const Trace&, const RowSink&)> list);

// False if the rank has no accesses to report.
bool warn_of_coverage(const Input& input, const Trace& trace);
void warn_of_cut_trace(const Input& input, const Trace& trace);

// A table that gets a Rank column if the output has several ranks.
class RankTable {
 public:
  explicit RankTable(const Input& input) : show_rank_(input.show_rank) {}

  void add(const Trace& trace, const Row& row);
  Table finish(std::string name, std::string title, std::vector<Heading> columns) &&;
  // Named after its first column.
  Table is_compact(std::string name, std::vector<Heading> columns) &&;

 private:
  bool show_rank_;
  std::vector<Row> rows_;
};

// Empty for no_region.
Cell region_cell(RegionIndex region);
// "#3", "#3 (module)", or the addresses where allocations are not known.
std::string allocation_label(const MemoryUse& memory, RegionIndex allocation);

// Loads, Stores, Atomics, Bytes, Coalescing, and the sectors that give the last.
void add_count_columns(std::vector<Heading>& columns);
Row count_cells(const AccessCounts& counts);
Cell coalescing_cell(const AccessCounts& counts);

// "262 kB".
std::string size_text(int64_t bytes);

// "input.cl:3".
std::string source_label(const Trace& trace, NameId file, uint32_t line);

// Pointers to a map's entries, with the greatest size(value) first.
template <class Map, class Size>
std::vector<const typename Map::value_type*> greatest_first(const Map& map, Size size) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const auto* entry) { return std::invoke(size, entry->second); });
  return entries;
}

}  // namespace accelkit
