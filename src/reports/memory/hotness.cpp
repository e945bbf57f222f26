// Heat maps, across each allocation and across the run.
#include "base/statistics.h"
#include "reports/memory/observed.h"
#include "reports/memory/sums.h"
#include "reports/report.h"

namespace accelkit {
namespace {

constexpr std::array block_parameters{Parameter{"top", 10, 1, 1'000'000'000}};
constexpr std::array time_parameters{Parameter{"windows", heat_cells, 1, 1'000'000}};

Cell block_cell(const Region& allocation) {
  return observed(allocation.block_bytes > 0 ? allocation.block_bytes : no_value);
}

void add_hottest(const Trace& trace, const std::map<RegionIndex, AllocationAccesses>& sums,
                 size_t most, RankTable& table) {
  const MemoryUse& memory = *trace.memory;
  struct Hot {
    RegionIndex allocation;
    Heat::Stretch stretch;
    double per_byte;
  };
  std::vector<Hot> all;
  for (const auto& [index, sum] : sums) {
    const auto block_bytes = static_cast<double>(memory.allocations[index].block_bytes);
    for (const Heat::Stretch& stretch : sum.heat.stretches())
      all.push_back({index, stretch, static_cast<double>(stretch.accesses) / block_bytes});
  }
  std::ranges::stable_sort(all, std::greater(), &Hot::per_byte);
  for (const auto& [index, stretch, per_byte] : std::span(all).first(std::min(most, all.size()))) {
    const Region& allocation = memory.allocations[index];
    table.add(trace, {allocation_label(memory, index), stretch.first * allocation.block_bytes,
                      bytes_in_blocks(allocation, stretch.first, stretch.first + stretch.blocks),
                      stretch.blocks, stretch.accesses, per_byte * 1024});
  }
}

Document across_space(const Input& input) {
  RankTable maps(input);
  RankTable hottest(input);
  for_each_observed(input, needs_of(memory_part::blocks), [&](const Trace& trace) {
    const MemoryUse& memory = *trace.memory;
    const auto sums = sum_by_allocation(memory.launches);
    for (const auto* entry : greatest_first(sums, &AllocationAccesses::accesses)) {
      const auto& [index, sum] = *entry;
      const Region& allocation = memory.allocations[index];
      maps.add(trace, {allocation_label(memory, index), allocation.bytes, block_cell(allocation),
                       sum.accesses(), sum.heat.map(allocation)});
    }
    add_hottest(trace, sums, input.arguments.at("top"), hottest);
  });
  return {{},
          {std::move(maps).is_compact("allocations", {{"Allocation", Unit::text},
                                                      {"Size", Unit::bytes},
                                                      {"Block", Unit::bytes},
                                                      {"Accesses"},
                                                      {"From start to end", Unit::text}}),
           std::move(hottest).is_compact("blocks", {{"Hottest blocks", Unit::text},
                                                    {"Offset"},
                                                    {"Size", Unit::bytes},
                                                    {"Blocks"},
                                                    {"Accesses each"},
                                                    {"Per KiB"}})}};
}

void add_windows(const Trace& trace, size_t most_windows, RankTable& strips, RankTable& details) {
  const MemoryUse& memory = *trace.memory;
  const size_t launches = memory.launches.size();
  const size_t windows = std::min(most_windows, launches);
  struct History {
    int64_t accesses = 0;
    std::vector<double> cells;
  };
  std::map<RegionIndex, History> histories;
  const size_t cells = std::min(windows, heat_cells);
  std::vector<double> observed_launches(cells);

  for (size_t window = 0; window < windows; ++window) {
    const size_t first = window * launches / windows;
    const auto own =
        std::span(memory.launches).subspan(first, (window + 1) * launches / windows - first);
    const size_t cell = window * cells / windows;
    observed_launches[cell] += static_cast<double>(std::ranges::count_if(own, &Launch::is_counted));
    for (const auto& [index, sum] : sum_by_allocation(own)) {
      History& history = histories[index];
      history.cells.resize(cells);
      history.cells[cell] += static_cast<double>(sum.accesses());
      accumulate(history.accesses, sum.accesses());
      details.add(trace, {allocation_label(memory, index), own.front().number, own.back().number,
                          sum.accesses(), sum.heat.map(memory.allocations[index])});
    }
  }
  for (auto& [index, history] : histories) {
    for (size_t cell = 0; cell < cells; ++cell) {
      history.cells[cell] =
          observed_launches[cell] > 0 ? history.cells[cell] / observed_launches[cell] : -1;
    }
    strips.add(trace, {allocation_label(memory, index), memory.allocations[index].bytes,
                       history.accesses, heat_strip(history.cells)});
  }
}

Document across_time(const Input& input) {
  RankTable strips(input);
  RankTable details(input);
  for_each_observed(input, needs_of(memory_part::blocks), [&](const Trace& trace) {
    add_windows(trace, input.arguments.at("windows"), strips, details);
  });
  return {{},
          {std::move(strips).is_compact("allocations", {{"Allocation", Unit::text},
                                                        {"Size", Unit::bytes},
                                                        {"Accesses"},
                                                        {"From first launch to last", Unit::text}}),
           std::move(details).is_compact("windows", {{"Allocation", Unit::text},
                                                     {"From launch"},
                                                     {"To launch"},
                                                     {"Accesses"},
                                                     {"From start to end", Unit::text}})}};
}

}  // namespace

const Report hotness{.name = "hot_analysis",
                     .short_name = "hotness",
                     .title = "A heat map of each allocation",
                     .parameters = block_parameters,
                     .make = across_space};

const Report hotness_in_time{.name = "time_hotness_cpu",
                             .short_name = "hotness_in_time",
                             .title = "How the heat moves during the run",
                             .parameters = time_parameters,
                             .make = across_time};

}  // namespace accelkit
