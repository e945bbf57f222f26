// With a device, the rules on its idle time name slow Python. This is for a job without one.
#include "reports/findings/host_lines.h"
#include "reports/findings/wording.h"

namespace accelkit {
namespace {

// Python's own overhead is spread over all lines, and none of those holds this much of a job.
constexpr double least_share = 0.1;

// The slow steps have a finding of their own.
std::vector<Interval> judged_windows(const Timeline& timeline) {
  std::vector<Interval> slow;
  for (const size_t index : timeline.slow_steps.indexes)
    slow.push_back(timeline.steady.steps.list[index].time);
  std::vector<Interval> windows;
  for_each_uncovered(timeline.steady.window, std::span<const Interval>(slow), std::identity(),
                     [&](Interval part) { windows.push_back(part); });
  return windows;
}

std::string advice(const TraceInfo& trace, bool waits) {
  if (waits) return "Remove the wait, or move it to another thread.";
  return uses_pytorch(trace)
             ? "Do that work once before the loop, or in DataLoader workers, or with tensor "
               "operations."
             : "Do that work less often, once before the loop, or with array operations.";
}

// A module's lines only pass tensors on, and autograd only runs their gradients. Their time is the
// cost of calling operators, which cannot leave the loop.
bool only_calls_operators(const Stacks& stacks, StackId stack) {
  return is_in_autograd(stacks, stack) ||
         (stacks.up_to_module(stack) != 0 && stacks.up_to_user(stack) < stacks.up_to_module(stack));
}

std::vector<Finding> check(const Rank& rank) {
  const Timeline& timeline = *rank.timeline;
  const Stacks& stacks = rank.trace.stacks;
  // Without steps, imports and loading cannot be told from the work.
  if (!timeline.devices.empty() || timeline.steady.step_count() == 0 ||
      rank.trace[Kind::sample].empty())
    return {};
  SampledTime sampled = sampled_time(rank.trace, timeline.main_threads(), judged_windows(timeline),
                                     Sampled::outside_loaders);
  const bool can_fuse = std::ranges::any_of(
      sampled.all, [&](const auto& entry) { return is_in_unfused_update(stacks, entry.first); });
  std::erase_if(sampled.all, [&](const auto& entry) {
    return is_in_loader(stacks, entry.first) || only_calls_operators(stacks, entry.first) ||
           (!can_fuse && is_in_optimizer(stacks, entry.first));
  });
  std::vector<Finding> findings;
  for (const SourcePlace& place : source_places(stacks, sampled.all)) {
    const bool waits = sampled.waiting[place.stack] > sampled.all[place.stack] / 2;
    const bool is_optimizer = is_in_optimizer(stacks, place.stack);
    findings.push_back(
        {place.cost, source_text(stacks, place.line),
         fmt::format("The main thread {} there for {} a {}, with no operator running.",
                     waits ? "slept or waited" : "ran",
                     time_text(place.cost / timeline.steady.step_count()),
                     timeline.steady.steps.noun()),
         is_optimizer ? fused_optimizer_advice : advice(rank.trace, waits)});
    findings.back().fix = shorter_line(rank, place.stack, place.cost);
    findings.back().premise =
        is_optimizer ? "its Python code takes no time" : "that work leaves the loop";
  }
  return findings;
}

}  // namespace

const Rule slow_python_rule{.name = "slow-python",
                            .title = "Slow Python code",
                            .least_share = least_share,
                            .check_rank = check};

}  // namespace accelkit
