#include "analysis/sample_alignment.h"

#include <map>
#include <set>

#include "analysis/operator_names.h"
#include "model/interval_set.h"
#include "model/slices.h"

namespace accelkit {
namespace {

// A row's middle is too rough a guess at its sample's time to tell whether it lay in a shorter gap.
constexpr int64_t least_gap = 1'000'000;

// A sample reaches at most this far. A row that goes further beyond a gap has samples there too.
constexpr int64_t longest_reach = 25'000'000;

// A sample from further away says little of what a thread did.
constexpr int64_t farthest_donor = 1'000'000'000;

constexpr StackId no_neighbour = UINT32_MAX;
constexpr std::array exact_kinds{Kind::range, Kind::call, Kind::communication};
constexpr Fields columns{Value::start, Value::duration, Ref::thread, Ref::stack};

Needs needs_of_gaps() {
  return Needs().add(exact_kinds, columns).add(Kind::range, {Ref::name});
}

using Neighbours = std::pair<StackId, StackId>;

struct Gap {
  Interval time;
  Neighbours neighbours;
};

struct Gaps {
  std::vector<std::vector<Gap>> by_thread;
  // By stack: whether its line makes no call and runs no operator, and so is sampled only in gaps.
  std::vector<bool> is_quiet;
};

std::vector<bool> quiet_stacks(const Stacks& stacks, const std::vector<bool>& has_event) {
  const auto line_of = [&](StackId stack) { return stacks.top_id(stacks.up_to_blamed(stack)); };
  std::set<FrameId> busy_lines;
  for (StackId stack = 0; stack < stacks.size(); ++stack) {
    if (has_event[stack]) busy_lines.insert(line_of(stack));
  }
  std::vector<bool> is_quiet(stacks.size());
  for (StackId stack = 0; stack < stacks.size(); ++stack)
    is_quiet[stack] = !busy_lines.contains(line_of(stack));
  return is_quiet;
}

Gaps find_gaps(const StoredTrace& trace) {
  std::vector<bool> has_event(trace.stacks.size());
  NameCache<bool> is_operator(trace.names, std::bind_front(does_operator_work, "PyTorch"));
  std::vector<std::vector<Gap>> gaps(trace.threads.size());
  std::vector<std::pair<int64_t, StackId>> last(trace.threads.size(), {no_value, 0});
  for_each_slice(trace, needs_of_gaps(), [&](const Slice& slice) {
    for_each_by_start(slice, exact_kinds, [&](Kind kind, RowIndex row) {
      const Events& events = slice[kind];
      if (kind == Kind::range && !is_operator(events[Ref::name][row])) return;
      const uint32_t thread = events[Ref::thread][row];
      has_event[events[Ref::stack][row]] = true;
      const auto [end, stack] = last[thread];
      if (end != no_value && events.start(row) - end >= least_gap)
        gaps[thread].push_back({{end, events.start(row)}, {stack, events[Ref::stack][row]}});
      if (events.end(row) > end) last[thread] = {events.end(row), events[Ref::stack][row]};
    });
  });
  // A thread that hangs makes no further call, but its samples go on.
  for (size_t thread = 0; thread < gaps.size(); ++thread) {
    const auto [end, stack] = last[thread];
    if (end != no_value) gaps[thread].push_back({{end, all_time.end}, {stack, no_neighbour}});
  }
  return {std::move(gaps), quiet_stacks(trace.stacks, has_event)};
}

// Makes the rows of one thread.
class Aligner {
 public:
  Aligner(const Events& samples, std::span<const RowIndex> rows, std::span<const Gap> gaps,
          const std::vector<bool>& is_quiet)
      : samples_(samples), is_quiet_(is_quiet) {
    const std::set<Neighbours> quiet = mostly_quiet(rows, gaps);
    std::vector<std::pair<RowIndex, Interval>> moved;  // each with its gap
    auto next = rows.begin();
    for (const Gap& gap : gaps) {
      Rows taken = centred_in({next, rows.end()}, gap.time);
      const bool is_quiet_gap = quiet.contains(gap.neighbours);
      if (is_quiet_gap) taken = without_strays(taken, gap.time);
      outside_.insert(outside_.end(), next, taken.begin());
      next = taken.end();
      for (const RowIndex row : taken) moved.emplace_back(row, gap.time);
      fill(gap, taken, is_quiet_gap);
    }
    outside_.insert(outside_.end(), next, rows.end());
    for (const RowIndex row : outside_) add_outside_gaps(row, samples.time(row));
    for (const auto& [row, gap] : moved) {
      give_up(row, {samples.start(row), gap.start});
      give_up(row, {gap.end, samples.end(row)});
    }
  }

  // Nothing was observed during a pause, even if it lies in a gap.
  void append_to(EventStore& aligned, std::span<const Interval> pauses) {
    std::ranges::sort(pieces_, {}, [](const auto& piece) { return piece.second.start; });
    for (const auto& [row, time] : pieces_) {
      for_each_uncovered(time, pauses, std::identity(),
                         [&](Interval part) { aligned.append(event_like(row, part)); });
    }
  }

 private:
  using Rows = std::span<const RowIndex>;

  // Returns the first row whose middle is not before the time.
  [[nodiscard]] Rows::iterator first_from(Rows rows, int64_t time) const {
    return std::ranges::lower_bound(rows, time, {}, [&](RowIndex row) {
      return samples_.start(row) + samples_.duration(row) / 2;
    });
  }

  [[nodiscard]] Rows centred_in(Rows rows, Interval time) const {
    return {first_from(rows, time.start), first_from(rows, time.end)};
  }

  // Returns the neighbours of those gaps that quiet lines mostly account for, over the whole run.
  [[nodiscard]] std::set<Neighbours> mostly_quiet(Rows rows, std::span<const Gap> gaps) const {
    std::map<Neighbours, double> surplus;
    for (const auto& [time, neighbours] : gaps)
      surplus[neighbours] -= (static_cast<double>(time.end) - static_cast<double>(time.start)) / 2;
    // A quiet row stands for time in the gaps that it overlaps, however much else it covers.
    for (const RowIndex row : rows) {
      const Interval own = samples_.time(row);
      if (!is_quiet(row) || own.length() <= 0) continue;
      const std::span<const Gap> near{
          std::ranges::partition_point(gaps,
                                       [&](const Gap& gap) { return gap.time.end <= own.start; }),
          std::ranges::partition_point(gaps,
                                       [&](const Gap& gap) { return gap.time.start < own.end; })};
      const auto overlap_with = [&](const Gap& gap) {
        return static_cast<double>(overlap_length(own, gap.time));
      };
      double in_gaps = 0;
      for (const Gap& gap : near) in_gaps += overlap_with(gap);
      for (const Gap& gap : near)
        surplus[gap.neighbours] += static_cast<double>(own.length()) * overlap_with(gap) / in_gaps;
    }
    std::set<Neighbours> quiet;
    for (const auto& [neighbours, sum] : surplus) {
      if (sum > 0) quiet.insert(neighbours);
    }
    return quiet;
  }

  [[nodiscard]] bool is_quiet(RowIndex row) const { return is_quiet_[samples_[Ref::stack][row]]; }

  // The samples of an operator before a gap and of one after it make one row, whose middle is in
  // the gap. Only the first and the last row can be such a stray.
  [[nodiscard]] Rows without_strays(Rows rows, Interval gap) const {
    const auto is_stray = [&](RowIndex row) {
      return !is_quiet(row) && overlap_length(samples_.time(row), gap) <
                                   std::min(samples_.duration(row) / 2, longest_reach);
    };
    if (!rows.empty() && is_stray(rows.front())) rows = rows.subspan(1);
    if (!rows.empty() && is_stray(rows.back())) rows = rows.first(rows.size() - 1);
    return rows;
  }

  void fill(const Gap& gap, Rows taken, bool is_quiet_gap) {
    if (!taken.empty()) {
      const RowIndex middle = taken[taken.size() / 2];
      if (!is_quiet_gap || is_quiet(middle)) donors_[gap.neighbours] = middle;
    } else if (const auto donor = donors_.find(gap.neighbours); donor != donors_.end()) {
      pieces_.emplace_back(donor->second, gap.time);
    } else {
      return;
    }
    filled_.push_back(gap.time);
    for (const RowIndex row : taken) {
      const bool is_last = row == taken.back() && gap.neighbours.second != no_neighbour;
      pieces_.push_back({row,
                         {row == taken.front() ? gap.time.start : samples_.start(row),
                          is_last ? gap.time.end : samples_.end(row)}});
    }
  }

  void add_outside_gaps(RowIndex row, Interval time) {
    for_each_uncovered(time, std::span<const Interval>(filled_), std::identity(),
                       [&](Interval part) { pieces_.emplace_back(row, part); });
  }

  // Finds an owner for the time by which a row reached beyond its gap.
  void give_up(RowIndex row, Interval time) {
    if (time.length() > longest_reach) return add_outside_gaps(row, time);
    if (time.length() <= 0 || outside_.empty()) return;
    const auto distance = [&](RowIndex other) {
      return std::max(samples_.start(other) - time.end, time.start - samples_.end(other));
    };
    const Rows all = outside_;
    auto nearest = first_from(all, time.start);
    if (nearest == all.end() ||
        (nearest != all.begin() && distance(nearest[-1]) < distance(*nearest)))
      --nearest;
    if (distance(*nearest) <= farthest_donor) add_outside_gaps(*nearest, time);
  }

  [[nodiscard]] Event event_like(RowIndex row, Interval time) const {
    Event event;
    samples_.fields().for_each([&](auto field) { event[field] = samples_[field][row]; });
    if (int64_t& running = event[Value::cpu_time];
        running != no_value && samples_.duration(row) > 0)
      running = std::min(
          static_cast<int64_t>(static_cast<double>(running) * static_cast<double>(time.length()) /
                               static_cast<double>(samples_.duration(row))),
          time.length());
    event[Value::start] = time.start;
    event[Value::duration] = time.length();
    return event;
  }

  const Events& samples_;
  const std::vector<bool>& is_quiet_;
  std::vector<RowIndex> outside_;  // the rows that were taken in no gap
  std::map<Neighbours, RowIndex> donors_;
  std::vector<Interval> filled_;
  std::vector<std::pair<RowIndex, Interval>> pieces_;  // a row's stack, and a time that it gets
};

}  // namespace

void add_sample_alignment_needs(Needs& needs) {
  needs.add(needs_of_gaps()).add(Kind::sample, columns | Fields{Value::cpu_time});
}

bool has_coarse_samples(const StoredTrace& trace) {
  return std::ranges::any_of(trace[Kind::sample].blocks(), [](const EventBlock& block) {
    const auto [least, most] = block.extremes(Value::cpu_time);
    return least <= most;
  });
}

StoredTrace with_aligned_samples(StoredTrace trace) {
  if (trace[Kind::sample].empty()) return trace;
  const Events samples =
      trace[Kind::sample].starting_in(all_time, trace[Kind::sample].fields().without({Ref::id}));
  std::vector<std::vector<RowIndex>> rows(trace.threads.size());
  for (RowIndex row = 0; row < samples.size(); ++row)
    rows[samples[Ref::thread][row]].push_back(row);
  const Gaps gaps = find_gaps(trace);
  EventStore aligned(samples.fields());
  for (size_t thread = 0; thread < rows.size(); ++thread)
    Aligner(samples, rows[thread], gaps.by_thread[thread], gaps.is_quiet)
        .append_to(aligned, trace.pauses);
  aligned.close();
  trace[Kind::sample] = std::move(aligned);
  return trace;
}

}  // namespace accelkit
