#include "reports/phases.h"

#include <fmt/core.h>

#include "base/units.h"
#include "trace/activity.h"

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

std::string describe(const Input& input, const Trace& trace, const SteadyState& steady) {
  const auto time = [](int64_t nanoseconds) {
    return readable_time(static_cast<double>(nanoseconds));
  };
  const bool has_work =
      std::ranges::any_of(device_work, [&](Kind kind) { return !trace[kind].empty(); });
  return fmt::format("Steady state{}: {}, starting at {} ({}).{}",
                     input.job.ranks.size() > 1 ? fmt::format(" of rank {}", trace.rank) : "",
                     time(recorded_length(trace, steady.window)), time(steady.window.start),
                     reason_for(input, steady), has_work ? "" : " No device work was recorded.");
}

}  // namespace accelkit
