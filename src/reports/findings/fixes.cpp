#include "reports/findings/fixes.h"

#include <unordered_set>

#include "reports/findings/timeline.h"
#include "reports/replay/stretches.h"

namespace accelkit {
namespace {

using replay::Change;
using replay::Effect;
using replay::Graph;
using replay::Node;
using replay::Role;

// An operator takes the host at most this long. More before a launch is other work.
constexpr int64_t operator_overhead = 100'000;

double ratio(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

double covered_share(const Rank& rank, const Graph& graph) {
  return std::min(ratio(graph.window().length(), rank.timeline->steady.window.length()), 1.0);
}

// A graph of the first steps says nothing of a checkpoint in the last.
bool is_typical(const Rank& rank, const Graph& graph, int64_t cost_in_graph, int64_t cost) {
  const double share = covered_share(rank, graph);
  const double found = ratio(cost_in_graph, cost);
  return share > 0.9 || (found > share / 1.5 && found < share * 1.5);
}

std::optional<Stall::Cause> wait_behind(IdleReason reason) {
  switch (reason) {
    case IdleReason::sync:
      return Stall::Cause::sync;
    case IdleReason::blocking_copy:
      return Stall::Cause::blocking_copy;
    case IdleReason::blocking_fill:
      return Stall::Cause::blocking_fill;
    case IdleReason::pageable_async:
      return Stall::Cause::pageable_copy;
    case IdleReason::allocation:
      return Stall::Cause::allocation;
    default:
      return std::nullopt;
  }
}

// A second stream can hide no more copying than there is computation to hide it behind.
double hidden_share(const Rank& rank, IdleReason reason) {
  const Account& account = rank.timeline->lost_to(reason);
  const bool overlaps =
      reason == IdleReason::exposed_copies ||
      (reason == IdleReason::blocking_copy && account.bytes > account.count * tiny_copy_bytes);
  return overlaps ? std::min(ratio(rank.timeline->activity.compute, account.work_time), 1.0) : 1;
}

// What the fix of an account does to waits and commands.
struct AccountEffect {
  struct Saved {
    int64_t before = 0;
    int64_t duration = 0;
  };

  Effect operator()(const Node& node) const {
    if (node.role == Role::wait && node.cause)
      return {.skips_wait = node.cause == removed_wait || merged_calls.contains(node.launched)};
    // The calls of copies that are gathered into one are gone, and so is what waited for them.
    if (node.role == Role::command && merged_calls.contains(node.launched))
      return {0, std::max(node.time.start - node.ready,
                          std::min(node.host.length(), operator_overhead))};
    if (node.is_deferred && node.kind == Kind::copy && !merged_calls.empty())
      return {.sooner = node.time.start - node.ready};
    const auto saved = by_start.find(node.time.start);
    if (node.role != Role::command || saved == by_start.end()) return {};
    return {1 - hidden * std::min(ratio(saved->second.duration, node.time.length()), 1.0),
            saved->second.before};
  }

  std::optional<Stall::Cause> removed_wait;
  double hidden;
  std::unordered_map<int64_t, Saved> by_start = {};
  std::unordered_set<int64_t> merged_calls = {};  // by their starts
};

std::optional<Change> change_of(const Rank& rank, IdleReason reason, const Graph& graph) {
  const Account& account = rank.timeline->lost_to(reason);
  if (account.has_all_charges_until < graph.window().end) return std::nullopt;
  AccountEffect effect{wait_behind(reason), hidden_share(rank, reason)};
  Change change;
  int64_t cost_in_graph = 0;
  for (const auto& [time, cost, thread, to] : account.charges) {
    if (time.end > graph.window().end) continue;
    cost_in_graph += cost;
    if (to != Charge::To::host) {
      AccountEffect::Saved& saved = effect.by_start[time.end];
      (to == Charge::To::launch ? saved.before : saved.duration) += cost;
      if (reason == IdleReason::tiny_copies) effect.merged_calls.insert(time.start);
    } else if (!effect.removed_wait || reason == IdleReason::allocation) {
      change.by_thread[thread != 0 ? thread : graph.lanes().main].push_back(
          {time, effect.removed_wait ? 0 : 1 - ratio(cost, time.length())});
    }
  }
  if (!is_typical(rank, graph, cost_in_graph, account.time)) return std::nullopt;
  change.effect = std::move(effect);
  return change;
}

}  // namespace

void add_fix(const Rank& rank, IdleReason reason, Finding& finding) {
  if (reason == IdleReason::held_back) return;  // The trace does not show what held the work back.
  finding.fix = [&rank, reason](const Graph& graph) { return change_of(rank, reason, graph); };
  if (hidden_share(rank, reason) < 1)
    finding.premise = "kernels hide as much of the copying as they can";
}

Fix shorter_work(const Rank& rank, std::map<NameId, double> saved, bool fuses) {
  return [&rank, saved = std::move(saved), fuses](const Graph& graph) {
    std::map<NameId, double> times;
    for (const WorkTotal& total : rank.timeline->work)
      times[total.name] += static_cast<double>(total.time);
    std::vector<double> factors(rank.trace.names.size(), 1);
    for (const auto& [name, time] : saved) {
      if (name != 0 && times[name] > 0) factors[name] = std::max(1 - time / times[name], 0.0);
    }
    Change change;
    if (rank.timeline->devices.empty()) {
      add_stretches(graph.trace(), Kind::range, Ref::name, factors, change);
      return change;
    }
    change.effect = [factors = std::move(factors), fuses](const Node& node) -> Effect {
      if (node.kind != Kind::kernel) return {};
      const auto overhead =
          static_cast<double>(fuses ? std::min(node.host.length(), operator_overhead) : 0);
      return {factors[node.name], static_cast<int64_t>(overhead * (1 - factors[node.name]))};
    };
    return change;
  };
}

// The line's samples also hold its operators, so each loses only a part.
Fix shorter_line(const Rank& rank, StackId stack, int64_t saved) {
  return [&rank, stack, saved](const Graph& graph) {
    const Stacks& stacks = rank.trace.stacks;
    const auto line_of = [&](StackId of) { return stacks.top_id(stacks.up_to_blamed(of)); };
    std::vector<double> factors;
    for (StackId other = 0; other < stacks.size(); ++other)
      factors.push_back(line_of(other) == line_of(stack) ? 0 : 1);
    Change change;
    add_stretches(graph.trace(), Kind::sample, Ref::stack, factors, change);
    const std::vector<bool> is_main = rank.timeline->main_threads();
    std::erase_if(change.by_thread, [&](const auto& entry) { return !is_main[entry.first]; });
    int64_t sampled = 0;
    for (const auto& [thread, stretches] : change.by_thread) {
      for (const replay::Stretch& stretch : stretches)
        sampled += overlap_length(stretch.time, graph.window());
    }
    const double factor = std::max(1 - covered_share(rank, graph) * ratio(saved, sampled), 0.0);
    for (auto& [thread, stretches] : change.by_thread) {
      for (replay::Stretch& stretch : stretches) stretch.factor = factor;
    }
    return change;
  };
}

Fix usual_steps(const Rank& rank, int64_t usual) {
  return [&rank, usual](const Graph& graph) -> std::optional<Change> {
    const Timeline& timeline = *rank.timeline;
    Change change{.scales_launches = true};
    int64_t cost_in_graph = 0;
    for (const size_t index : timeline.slow_steps.indexes) {
      const Step& step = timeline.steady.steps.list[index];
      if (step.time.end > graph.window().end) break;
      cost_in_graph += step.time.length() - usual;
      change.by_thread[timeline.steady.steps.thread].push_back(
          {step.host, ratio(usual, step.time.length())});
    }
    if (!is_typical(rank, graph, cost_in_graph, timeline.slow_steps.excess)) return std::nullopt;
    return change;
  };
}

}  // namespace accelkit
