#include "trace/range_launches.h"

#include <algorithm>
#include <unordered_map>

#include "trace/launches.h"
#include "trace/ranges.h"

namespace accelkit {
namespace {

using Launch = RangeLaunches::Launch;

std::vector<Launch> launches_by_thread(const Trace& trace, std::span<const Kind> work) {
  const LaunchIndex index(trace);
  std::vector<Launch> launches;
  for (const Kind kind : work) {
    const Column<RowIndex> calls = index.calls_of(kind);
    for (RowIndex row = 0; row < calls.size(); ++row) {
      if (calls[row] != no_row) launches.push_back({calls[row], row, kind});
    }
  }
  const Events& calls = trace[Kind::call];
  const auto key = [&](const Launch& launch) {
    const RowIndex call = launch.call;
    return std::tuple(calls[Ref::thread][call], calls.start(call), calls.duration(call), call);
  };
  std::stable_sort(launches.begin(), launches.end(),
                   [&](const Launch& a, const Launch& b) { return key(a) < key(b); });
  return launches;
}

}  // namespace

void RangeLaunches::add_needs(Needs& needs, std::span<const Kind> work) {
  LaunchIndex::add_needs(needs, work);
  needs.add(Kind::range, range_fields());
}

RangeLaunches join_ranges_to_launches(const Trace& trace, std::span<const RowIndex> ranges,
                                      std::span<const Kind> work) {
  RangeLaunches joined{launches_by_thread(trace, work), {}};
  const Events& calls = trace[Kind::call];
  const Events& events = trace[Kind::range];
  const auto begin = joined.launches.begin();
  const auto end = joined.launches.end();

  auto first = begin;
  for (const RowIndex range : ranges) {
    const uint32_t thread = events[Ref::thread][range];
    const auto starts_before = [&](const Launch& launch) {
      return std::pair(calls[Ref::thread][launch.call], calls.start(launch.call)) <
             std::pair(thread, events.start(range));
    };
    const auto ends_inside = [&](const Launch& launch) {
      return calls[Ref::thread][launch.call] == thread &&
             calls.end(launch.call) <= events.end(range);
    };
    while (first != end && starts_before(*first)) ++first;
    if (first == end || !ends_inside(*first)) continue;
    const auto last = std::partition_point(first + 1, end, ends_inside);
    joined.owners.push_back(
        {range, static_cast<uint32_t>(first - begin), static_cast<uint32_t>(last - begin)});
  }
  return joined;
}

void prefix_kernels_with_ranges(Trace& trace) {
  const RangeLaunches joined =
      join_ranges_to_launches(trace, ranges_by_thread(trace), std::array{Kind::kernel});
  std::unordered_map<uint64_t, NameId> combined_names;
  std::vector<RangeLaunches::Owner> open;
  auto next_owner = joined.owners.begin();

  for (uint32_t position = 0; position < joined.launches.size(); ++position) {
    while (next_owner != joined.owners.end() && next_owner->first <= position) {
      open.push_back(*next_owner++);
    }
    while (!open.empty() && open.back().last <= position) open.pop_back();
    if (open.empty()) continue;

    const NameId range = trace[Kind::range][Ref::name][open.back().range];
    NameId& kernel = trace[Kind::kernel][Ref::name][joined.launches[position].row];
    const auto [entry, is_new] = combined_names.try_emplace(uint64_t{range} << 32 | kernel);
    if (is_new) entry->second = trace.names.intern(trace.names[range] + '/' + trace.names[kernel]);
    kernel = entry->second;
  }
}

}  // namespace accelkit
