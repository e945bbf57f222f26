#include "reports/phases.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "analysis/activity.h"
#include "model/interval_set.h"

namespace accelkit {
namespace {

std::string reason_for(const Input& input, const SteadyState& steady) {
  switch (steady.basis) {
    case SteadyState::Basis::steps:
      return fmt::format(
          "{} '{}'{}", counted(steady.step_count(), "step", "steps"), steady.steps.name,
          steady.first_step == 0 ? "" : fmt::format(" after {} of warm-up", steady.first_step));
    case SteadyState::Basis::kernels:
      return "while kernels repeat";
    case SteadyState::Basis::collectives:
      return "after the first collective";
    default:
      return input.options.filter.is_set() ? "all of the chosen part"
                                           : "all work, since no steps were found";
  }
}

// The function in which the host spent most time outside the window, and for how long any thread
// was in it there.
std::pair<NameId, int64_t> longest_call_outside(const Trace& trace, Interval all, Interval window) {
  std::map<NameId, IntervalSet> outside;
  for (const Kind kind : {Kind::call, Kind::communication}) {
    const Events& calls = trace[kind];
    for (RowIndex row = 0; row < calls.size(); ++row) {
      const Interval time{calls.start(row), calls.end(row)};
      for (const Interval side : {Interval{all.start, window.start}, {window.end, all.end}}) {
        const Interval part = overlap(time, side);
        if (part.length() > 0) outside[calls[Ref::name][row]].add(part);
      }
    }
  }
  std::pair<NameId, int64_t> longest;
  for (auto& [name, times] : outside) {
    const int64_t time = OverlapIndex(std::move(times)).length();
    if (time > longest.second) longest = {name, time};
  }
  return longest;
}

// A sentence on the work before and after the steady state, if there is any to speak of.
std::string left_out(const Trace& trace, const Lanes& devices, Interval window) {
  Interval all = hull(extent_of_work(trace, devices), window);
  const int64_t least = recorded_length(trace, all) / 100;
  if (recorded_length(trace, {all.start, window.start}) <= least) all.start = window.start;
  if (recorded_length(trace, {window.end, all.end}) <= least) all.end = window.end;
  const int64_t before = recorded_length(trace, {all.start, window.start});
  const int64_t after = recorded_length(trace, {window.end, all.end});
  std::vector<std::string> parts;
  if (before > 0) parts.push_back(time_text(before) + " before it");
  if (after > 0) parts.push_back(time_text(after) + " after it");
  if (parts.empty()) return "";

  std::string text = " Left out: " + join(parts, " and ");
  if (!devices.empty()) {
    text += fmt::format(", with {:.0f}% of the computation",
                        100 * computation_outside(trace, devices, window));
  }
  const auto [call, time] = longest_call_outside(trace, all, window);
  if (time > (before + after) / 4) {
    text += fmt::format("; the host spent {} of that in {}", time_text(time),
                        printable(trace.names[call]));
  }
  return text + '.';
}

}  // namespace

SteadyState steady_state_of(const Input& input, const Trace& trace, const Lanes& devices) {
  const ReportOptions& options = input.options;
  SteadyState steady =
      find_steady_state(trace, devices, options.step_range, options.filter.is_set());
  if (!options.step_range.empty() && steady.steps.list.empty() && !options.filter.is_set()) {
    input.warn(trace,
               fmt::format("No range is named '{}', so there are no steps; `-r ranges` lists them.",
                           options.step_range));
  }
  return steady;
}

SteadyState comparable_state_of(const Input& input, const Trace& trace, const Lanes& devices) {
  SteadyState steady = steady_state_of(input, trace, devices);
  if (steady.basis != SteadyState::Basis::kernels) return steady;
  return find_steady_state(trace, devices, input.options.step_range, true);
}

std::string describe(const Input& input, const Trace& trace, const Lanes& devices,
                     const SteadyState& steady) {
  const bool is_all = steady.basis == SteadyState::Basis::everything;
  return fmt::format("Steady state{}: {}, starting at {} ({}).{}{}",
                     input.job.ranks.size() > 1 ? fmt::format(" of rank {}", trace.rank) : "",
                     time_text(recorded_length(trace, steady.window)),
                     time_text(steady.window.start), reason_for(input, steady),
                     is_all ? "" : left_out(trace, devices, steady.window),
                     devices.empty() ? " No device work was recorded." : "");
}

}  // namespace accelkit
