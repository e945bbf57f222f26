#include "collectors/sanitizer/results.h"

#include <atomic>
#include <tuple>

#include "capture/access_counting.h"
#include "capture/writer.h"
#include "collectors/sanitizer/problems.h"
#include "collectors/sanitizer/settings.h"

namespace accelkit::sanitizer {
namespace {

using capture::AccessCounts;

constinit std::atomic<uint64_t> accesses_traced = 0;

// Visits each longest run of items that have one key.
template <class Item, class KeyOf, class Visit>
void for_each_run(std::span<Item> items, KeyOf key_of, Visit visit) {
  while (!items.empty()) {
    size_t length = 1;
    while (length < items.size() && key_of(items[length]) == key_of(items[0])) ++length;
    visit(items.first(length));
    items = items.subspan(length);
  }
}

Origin origin_of(const Entry& entry) {
  return entry.key.origin;
}

AccessCounts sum_of(std::span<const Entry> entries) {
  AccessCounts sum{};
  for (const Entry& entry : entries) sum += entry.counts;
  return sum;
}

Launch* launch_of(std::span<Launch> launches, Origin origin) {
  const auto launch = std::ranges::lower_bound(launches, origin, {}, &Launch::origin);
  return launch != launches.end() && launch->origin == origin ? &*launch : nullptr;
}

// The API's grid ids should be the device's own. If they are not, each of the device's goes to the
// first kernel left that has its code.
void match_grids_by_code(std::span<Launch> graph, std::span<Entry> entries) {
  report(Problem::graph_identity);
  constexpr uint32_t unmatched = ~0U;
  for (Launch& launch : graph) {
    launch.origin.grid = unmatched;
    launch.mark_partial();
  }
  for_each_run(entries, origin_of, [&](std::span<Entry> grid) {
    const auto launch = std::ranges::find_if(graph, [&](const Launch& each) {
      return each.origin.grid == unmatched &&
             grid[0].first_instruction - each.code_begin < each.code_bytes;
    });
    if (launch != graph.end()) launch->origin = origin_of(grid[0]);
  });
  std::ranges::sort(graph, {}, &Launch::origin);
}

void match_grids(std::span<Launch> launches, std::span<Entry> entries) {
  const auto submission_of = [](const Launch& launch) { return launch.origin.submission; };
  for_each_run(launches, submission_of, [&](std::span<Launch> graph) {
    if (!graph[0].is_in_graph) return;
    const std::span own(
        std::ranges::equal_range(entries, submission_of(graph[0]), {},
                                 [](const Entry& entry) { return entry.key.origin.submission; }));
    if (std::ranges::any_of(
            own, [&](const Entry& entry) { return launch_of(graph, origin_of(entry)) == nullptr; }))
      match_grids_by_code(graph, own);
  });
}

void write_summaries(Launch& launch, std::span<Entry> sites) {
  for_each_run(
      sites, [](const Entry& entry) { return entry.key.tensor; },
      [&](std::span<Entry> tensor) {
        const Key& key = tensor[0].key;
        const AccessCounts sum = sum_of(tensor);
        capture::write(
            capture::AccessSummaryRecord{launch.record.id, key.allocation, key.tensor, sum});
        if (settings.trace_limit > 0)
          launch.record.untraced += sum.loads + sum.stores + sum.atomics;
      });
}

void write_lines(const Launch& launch, std::span<Entry> sites) {
  if (launch.kernel == nullptr || launch.code_bytes == 0 || !launch.cubin->has_lines()) return;
  const auto line_of = [&](const Entry& entry) {
    const uint64_t offset = entry.key.place - launch.code_begin;
    const SourceLine source =
        offset < launch.code_bytes ? launch.cubin->line_at(*launch.kernel, offset) : SourceLine{};
    return std::pair(source.file, source.line);
  };
  std::ranges::sort(sites, {}, line_of);
  for_each_run(sites, line_of, [&](std::span<Entry> same_line) {
    const auto [file, line] = line_of(same_line[0]);
    if (file == 0) return;
    capture::write(capture::AccessSiteRecord{launch.record.id, same_line[0].key.allocation, file,
                                             line, sum_of(same_line)});
  });
}

void write_blocks(Launch& launch, std::span<Entry> entries) {
  const Key& last = entries.back().key;
  Array<capture::BlockCounts> blocks;
  if (!blocks.resize(last.place + 1)) {
    launch.mark_partial();
    return report(Problem::host_memory);
  }
  std::ranges::fill(blocks, capture::BlockCounts{});
  for (const auto& [key, instruction, counts] : entries)
    blocks[key.place] = {counts.loads, counts.stores, counts.atomics};
  capture::write_blocks({launch.record.id, last.allocation, uint64_t{1} << last.block_shift},
                        blocks);
}

void write_counts(Launch& launch, std::span<Entry> entries) {
  for_each_run(
      entries,
      [](const Entry& entry) { return std::pair(entry.key.allocation, entry.key.block_shift); },
      [&](std::span<Entry> run) {
        if (run[0].key.block_shift != 0) return write_blocks(launch, run);
        write_summaries(launch, run);
        write_lines(launch, run);
      });
}

// How many of these the process's limit still allows.
uint64_t claim_trace_room(uint64_t wanted) {
  const uint64_t before = accesses_traced.fetch_add(wanted);
  return before < settings.trace_limit ? std::min(wanted, settings.trace_limit - before) : 0;
}

void write_trace(std::span<Launch> launches, std::span<const TraceItem> trace) {
  const auto origin = [](const TraceItem& item) { return item.origin; };
  for_each_run(trace, origin, [&](std::span<const TraceItem> items) {
    Launch* launch = launch_of(launches, items[0].origin);
    if (launch == nullptr || !launch->is_observed()) return;
    items = items.first(claim_trace_room(items.size()));
    launch->record.untraced -= std::min(launch->record.untraced, items.size());
    while (!items.empty()) {
      capture::TracedAccess accesses[512];
      const size_t count = std::min(items.size(), std::size(accesses));
      std::ranges::transform(items.first(count), accesses, &TraceItem::access);
      capture::write_trace({launch->record.id, launch->traced}, {accesses, count});
      launch->traced += count;
      items = items.subspan(count);
    }
  });
}

}  // namespace

void write_results(std::span<Launch> launches, std::span<Entry> entries,
                   std::span<const TraceItem> trace) {
  std::ranges::sort(launches, {}, &Launch::origin);
  std::ranges::sort(entries, {}, &Entry::key);
  match_grids(launches, entries);
  for_each_run(entries, origin_of, [&](std::span<Entry> own) {
    Launch* launch = launch_of(launches, origin_of(own[0]));
    if (launch != nullptr && launch->is_observed()) write_counts(*launch, own);
  });
  write_trace(launches, trace);
  for (const Launch& launch : launches) capture::write(launch.record);
}

bool is_trace_full() {
  return accesses_traced >= settings.trace_limit;
}

}  // namespace accelkit::sanitizer
