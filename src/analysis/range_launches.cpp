#include "analysis/range_launches.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "analysis/autograd.h"
#include "analysis/launches.h"
#include "analysis/ranges.h"

namespace accelkit {
namespace {

using Launch = RangeLaunches::Launch;

// A stretch of the launches, in order of the thread that each counts for and then of time.
class LaunchOrder {
 public:
  // `threads` maps the thread of a call to the one that it counts for.
  LaunchOrder(const Trace& trace, std::vector<uint32_t> threads)
      : calls_(trace[Kind::call]), threads_(std::move(threads)) {}

  [[nodiscard]] uint32_t thread_of(const Launch& launch) const {
    return threads_[calls_[Ref::thread][launch.call]];
  }

  // Sorts the launches from `first` on, which become the stretch.
  void sort(std::vector<Launch>& launches, size_t first) {
    const auto key = [&](const Launch& launch) {
      const RowIndex call = launch.call;
      return std::tuple(thread_of(launch), calls_.start(call), calls_.duration(call), call);
    };
    std::stable_sort(launches.begin() + static_cast<ptrdiff_t>(first), launches.end(),
                     [&](const Launch& a, const Launch& b) { return key(a) < key(b); });
    next_ = first;
    end_ = launches.size();
  }

  // Adds the range as an owner if it holds any launch. Ranges come in order of thread and start.
  void add_owner(const Events& ranges, RowIndex range, RangeLaunches& joined) {
    const uint32_t thread = ranges[Ref::thread][range];
    const auto starts_before = [&](const Launch& launch) {
      return std::pair(thread_of(launch), calls_.start(launch.call)) <
             std::pair(thread, ranges.start(range));
    };
    const auto ends_inside = [&](const Launch& launch) {
      return thread_of(launch) == thread && calls_.end(launch.call) <= ranges.end(range);
    };
    const Launch* launches = joined.launches.data();
    while (next_ < end_ && starts_before(launches[next_])) ++next_;
    if (next_ == end_ || !ends_inside(launches[next_])) return;
    const Launch* last = std::partition_point(launches + next_ + 1, launches + end_, ends_inside);
    joined.owners.push_back(
        {range, static_cast<uint32_t>(next_), static_cast<uint32_t>(last - launches)});
  }

 private:
  const Events& calls_;
  std::vector<uint32_t> threads_;
  size_t next_ = 0;
  size_t end_ = 0;
};

std::vector<Launch> recorded_launches(const Trace& trace, std::span<const Kind> work) {
  const LaunchIndex index(trace);
  std::vector<Launch> launches;
  for (const Kind kind : work) {
    const Column<RowIndex> calls = index.calls_of(kind);
    for (RowIndex row = 0; row < calls.size(); ++row) {
      if (calls[row] != no_row) launches.push_back({calls[row], row, kind});
    }
  }
  return launches;
}

// An operator or a node on the caller's thread runs beside autograd's threads, not around them.
bool may_enclose_backward(std::string_view range) {
  return !range.starts_with("aten::") && !is_autograd_node(range);
}

}  // namespace

void RangeLaunches::add_needs(Needs& needs, std::span<const Kind> work) {
  LaunchIndex::add_needs(needs, work);
  needs.add(Kind::range, range_fields());
}

RangeLaunches join_ranges_to_launches(const Trace& trace, std::span<const RowIndex> ranges,
                                      std::span<const Kind> work, Ownership ownership) {
  RangeLaunches joined{recorded_launches(trace, work)};
  joined.distinct = joined.launches.size();
  std::vector<uint32_t> themselves(trace.threads.size());
  std::iota(themselves.begin(), themselves.end(), 0);
  LaunchOrder own(trace, themselves);
  own.sort(joined.launches, 0);

  const std::vector<uint32_t> callers =
      ownership == Ownership::with_backward ? find_backward_callers(trace, ranges) : themselves;
  std::vector<bool> calls_backward(callers.size());
  for (uint32_t thread = 0; thread < callers.size(); ++thread) {
    if (callers[thread] != thread) calls_backward[callers[thread]] = true;
  }
  LaunchOrder merged(trace, callers);
  for (size_t i = 0; i < joined.distinct; ++i) {
    const Launch launch = joined.launches[i];
    if (calls_backward[merged.thread_of(launch)]) joined.launches.push_back(launch);
  }
  merged.sort(joined.launches, joined.distinct);

  const Events& events = trace[Kind::range];
  for (const RowIndex range : ranges) {
    const bool is_merged = calls_backward[events[Ref::thread][range]] &&
                           may_enclose_backward(trace.name(Kind::range, range));
    (is_merged ? merged : own).add_owner(events, range, joined);
  }
  if (joined.launches.size() > joined.distinct) {
    std::ranges::stable_partition(joined.owners, [&](const RangeLaunches::Owner& owner) {
      return owner.first < joined.distinct;
    });
  }
  return joined;
}

void prefix_kernels_with_ranges(StoredTrace& stored) {
  Needs needs = Needs().add(Kind::kernel, {Ref::id, Ref::name});
  RangeLaunches::add_needs(needs, std::array{Kind::kernel});
  Trace trace = stored.load(needs);
  const RangeLaunches joined = join_ranges_to_launches(
      trace, ranges_by_thread(trace), std::array{Kind::kernel}, ownership_in_reports(trace));
  const Events& ranges = trace[Kind::range];
  Column<RowIndex> innermost(trace[Kind::kernel].size(), no_row);
  std::vector<RangeLaunches::Owner> open;
  auto next_owner = joined.owners.begin();
  for (uint32_t position = 0; position < joined.launches.size(); ++position) {
    while (next_owner != joined.owners.end() && next_owner->first <= position) {
      open.push_back(*next_owner++);
    }
    while (!open.empty() && open.back().last <= position) open.pop_back();
    if (open.empty()) continue;
    RowIndex& range = innermost[joined.launches[position].row];
    if (range == no_row || ranges.start(open.back().range) > ranges.start(range))
      range = open.back().range;
  }

  std::unordered_map<uint64_t, NameId> combined_names;
  for (RowIndex row = 0; row < innermost.size(); ++row) {
    if (innermost[row] == no_row) continue;
    const NameId range = ranges[Ref::name][innermost[row]];
    NameId& kernel = trace[Kind::kernel][Ref::name][row];
    const auto [entry, is_new] = combined_names.try_emplace(uint64_t{range} << 32 | kernel);
    if (is_new) entry->second = trace.names.intern(trace.names[range] + '/' + trace.names[kernel]);
    kernel = entry->second;
  }

  const Events& renamed = trace[Kind::kernel];
  Column<NameId> name_by_id(stored[Kind::kernel].id_limit());
  for (RowIndex row = 0; row < renamed.size(); ++row)
    name_by_id[renamed[Ref::id][row]] = renamed[Ref::name][row];
  stored[Kind::kernel].update(Ref::name, {Ref::id}, [&](Events& kernels) {
    for (RowIndex row = 0; row < kernels.size(); ++row)
      kernels[Ref::name][row] = name_by_id[kernels[Ref::id][row]];
  });
}

}  // namespace accelkit
