#include "reports/findings/loader_advice.h"

#include <fmt/core.h>

#include "analysis/operator_names.h"
#include "base/text.h"
#include "reports/findings/host_lines.h"
#include "reports/findings/timeline.h"

namespace accelkit {
namespace {

// Returns the part of the stacks whose top is a line of the user's that holds most of the cost, or
// 0.
StackId dominant_line(const Stacks& stacks, const StackCosts& costs) {
  std::map<FrameId, double> by_line;
  double whole = 0;
  for (const auto& [stack, cost] : costs) whole += cost;
  for (const auto& [stack, cost] : costs) {
    const StackId line = stacks.up_to_user(stack);
    // Under the line of the loop itself lies only the DataLoader's own work, such as collating.
    if (!is_in_loader(stacks, line)) continue;
    auto& total = by_line[stacks.top_id(line)];
    total += cost;
    if (total > whole / 2) return line;
  }
  return 0;
}

bool mostly_waits(const Rank& rank, StackId line) {
  const Stacks& stacks = rank.trace.stacks;
  const SampledTime sampled = summed_sampled_time(
      rank.trace, std::vector<bool>(rank.trace.threads.size(), true), rank.timeline->steady.window);
  const auto time_in_line = [&](const StackCosts& times) {
    double sum = 0;
    for (const auto& [stack, time] : times)
      sum += stacks.top_id(stacks.up_to_user(stack)) == stacks.top_id(line) ? time : 0;
    return sum;
  };
  return time_in_line(sampled.waiting) > time_in_line(sampled.all) / 2;
}

}  // namespace

std::string loader_advice(const Rank& rank, const StackCosts& lines) {
  const std::string workers = fmt::format(
      "{}workers (num_workers)", rank.trace.names.any_of(waits_for_workers) ? "more " : "");
  const StackId line = dominant_line(rank.trace.stacks, lines);
  if (line == 0) return fmt::format("Give the DataLoader {}, and cores for them.", workers);
  const std::string place = printable(frame_text(rank.trace.stacks.top(line)));
  if (mostly_waits(rank, line)) {
    return fmt::format(
        "Remove the wait at {}, or keep what it reads in memory. If it must stay, give the "
        "DataLoader {}.",
        place, workers);
  }
  return fmt::format(
      "Make {} cheaper, or do its work once, before the loop. If it must stay, give the DataLoader "
      "{}, and cores for them.",
      place, workers);
}

}  // namespace accelkit
