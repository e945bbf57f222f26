#include "reports/replay/scale_targets.h"

#include "analysis/collectives.h"
#include "analysis/roofline/short_names.h"
#include "analysis/steps.h"
#include "base/error.h"
#include "base/nearest_names.h"
#include "base/text.h"
#include "model/interval_set.h"
#include "reports/findings/host_lines.h"
#include "reports/replay/stretches.h"

namespace accelkit {
namespace {

using replay::Change;
using replay::Effect;
using replay::Node;
using Target = Scaling::Target;

constexpr size_t most_candidates = 5'000;
constexpr size_t longest_candidate = 70;

constexpr std::array host_kinds{Kind::range, Kind::call, Kind::sample};

// Returns a flag for each name or stack that an event has in the graph's time. It stops when
// `suffices` accepts one, so a pattern that matches costs little.
std::vector<bool> find_in_use(const replay::Graph& graph, std::span<const Kind> kinds, Ref column,
                              const std::function<bool(uint32_t)>& suffices) {
  const StoredTrace& trace = graph.trace();
  std::vector<bool> is_used(column == Ref::stack ? trace.stacks.size() : trace.names.size());
  for (const Kind kind : kinds) {
    for (const EventBlock& block : trace[kind].blocks()) {
      const Events events = block.unpack({Value::start, Value::duration, column});
      for (RowIndex row = 0; row < events.size(); ++row) {
        const uint32_t id = events[column][row];
        if (is_used[id] || events.end(row) < graph.window().start ||
            events.start(row) > graph.window().end)
          continue;
        is_used[id] = true;
        if (suffices(id)) return is_used;
      }
    }
  }
  return is_used;
}

// Returns the factor of each name or stack.
std::vector<double> match(const Scaling& scaling, const replay::Graph& graph,
                          std::span<const Kind> kinds, Ref column, const std::vector<bool>& matches,
                          const std::function<std::string(uint32_t)>& candidate, TargetUse& use) {
  const std::vector<bool> is_used =
      find_in_use(graph, kinds, column, [&](uint32_t id) { return use.has_matched = matches[id]; });
  for (uint32_t id = 1; !use.has_matched && id < is_used.size(); ++id) {
    if (is_used[id] && use.candidates.size() < most_candidates)
      use.candidates.insert(clipped(printable(candidate(id)), longest_candidate));
  }
  use.candidates.erase("");
  std::vector<double> factors;
  for (const bool is_match : matches) factors.push_back(is_match ? scaling.factor : 1);
  return factors;
}

// A kernel also matches by the short name that the overview shows.
Change scale_kernels(const Scaling& scaling, const replay::Graph& graph, TargetUse& use) {
  const Names& names = graph.trace().names;
  const auto short_name = [&](NameId name) { return short_kernel_name(names[name]); };
  std::vector<bool> matches(names.size());
  for (NameId name = 1; name < names.size(); ++name)
    matches[name] =
        scaling.regex->is_found_in(names[name]) || scaling.regex->is_found_in(short_name(name));
  return {.effect = [factors = match(scaling, graph, std::array{Kind::kernel}, Ref::name, matches,
                                     short_name, use)](const Node& node) {
    return Effect{.factor = node.kind == Kind::kernel ? factors[node.name] : 1};
  }};
}

Change scale_ranges(const Scaling& scaling, const replay::Graph& graph, TargetUse& use) {
  const Names& names = graph.trace().names;
  std::vector<bool> matches(names.size());
  for (NameId name = 1; name < names.size(); ++name)
    matches[name] = scaling.regex->is_found_in(names[name]);
  const auto plain_name = [&](NameId name) { return std::string(without_number(names[name])); };
  Change change{.scales_launches = true};
  add_stretches(graph.trace(), Kind::range, Ref::name,
                match(scaling, graph, std::array{Kind::range}, Ref::name, matches, plain_name, use),
                change);
  return change;
}

// Returns the factor of the time in which a DataLoader's workers make a batch.
double loader_factor(const replay::Graph& graph, std::span<const double> factors) {
  const int64_t length = graph.window().length();
  if (length <= 0) return 1;
  const std::array whole{Occasion{graph.window(), static_cast<double>(length)}};
  double factor = 1;
  for (const auto& [stack, time] : loader_lines(graph.trace(), whole, length))
    factor -= (1 - factors[stack]) * time / static_cast<double>(length);
  return factor;
}

// A line includes all that it calls.
Change scale_lines(const Scaling& scaling, const replay::Graph& graph, TargetUse& use) {
  const Stacks& stacks = graph.trace().stacks;
  std::vector<bool> matches(stacks.size());
  for (StackId stack = 1; stack < stacks.size(); ++stack)
    matches[stack] =
        matches[stacks.caller(stack)] || scaling.regex->is_found_in(frame_text(stacks.top(stack)));
  const auto line = [&](StackId stack) {
    return frame_text(stacks.top(stacks.up_to_blamed(stack)));
  };
  constexpr std::array kinds{Kind::call, Kind::communication, Kind::sample, Kind::range};
  const std::vector<double> factors = match(scaling, graph, kinds, Ref::stack, matches, line, use);
  Change change{.effect = [factors, of_loader = loader_factor(graph, factors)](const Node& node) {
    return Effect{.factor = node.role == replay::Role::batch ? of_loader : factors[node.stack]};
  }};
  for (const Kind kind : host_kinds)
    add_stretches(graph.trace(), kind, Ref::stack, factors, change);
  return change;
}

Change scale_host(double factor, const StoredTrace& trace) {
  Change change;
  for_each_uncovered({-max_time, max_time}, std::span(trace.pauses), std::identity(),
                     [&](Interval recorded) {
                       change.by_thread[Change::every_thread].push_back({recorded, factor});
                     });
  return change;
}

}  // namespace

void TargetUse::merge(TargetUse more) {
  has_rank |= more.has_rank;
  has_matched |= more.has_matched;
  if (candidates.size() < most_candidates) candidates.merge(more.candidates);
}

void TargetUse::check(const Scaling& scaling) const {
  if (has_matched) return;
  if (!has_rank)
    throw UsageError("--scale {}: the trace has no rank {}", scaling.spelled, scaling.rank);
  constexpr std::array plurals{"kernels", "ranges", "lines", "communication", "copies"};
  const char* plural = plurals.at(static_cast<size_t>(scaling.target));
  if (candidates.empty())
    throw UsageError("--scale {}: the steady state has no {}", scaling.spelled, plural);
  throw UsageError("--scale {} matches nothing in the steady state; {}", scaling.spelled,
                   suggestion(scaling.pattern, {candidates.begin(), candidates.end()}, plural));
}

void add_target_needs(const Scaling& scaling, Needs& needs) {
  if (scaling.target != Target::line) return;
  add_host_line_needs(needs);
  needs.add(device_work, {Ref::stack});
}

Change change_for(const Scaling& scaling, const replay::Graph& graph, TargetUse& use) {
  const StoredTrace& trace = graph.trace();
  if (scaling.rank != no_value && scaling.rank != trace.rank) return {};
  use.has_rank = true;
  const double factor = scaling.factor;
  switch (scaling.target) {
    case Target::kernel:
      return scale_kernels(scaling, graph, use);
    case Target::range:
      return scale_ranges(scaling, graph, use);
    case Target::line:
      return scale_lines(scaling, graph, use);
    case Target::communication:
      use.has_matched = has_communication_kernels(trace) || !trace[Kind::communication].empty();
      return {.effect = [=](const Node& node) {
        return Effect{.factor = node.port != replay::no_port ? factor : 1};
      }};
    case Target::copies:
      use.has_matched = !trace[Kind::copy].empty();
      return {.effect = [=](const Node& node) {
        return Effect{.factor = node.kind == Kind::copy ? factor : 1};
      }};
    default:
      use.has_matched = true;
      return scale_host(factor, trace);
  }
}

}  // namespace accelkit
