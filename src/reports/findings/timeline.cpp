#include "reports/findings/timeline.h"

#include "analysis/autograd.h"
#include "analysis/main_threads.h"
#include "analysis/window_activity.h"
#include "base/parallel.h"
#include "reports/findings/host_lines.h"
#include "reports/findings/rule.h"

namespace accelkit {

void Timeline::add_needs(Needs& needs) {
  SteadyState::add_needs(needs);
  add_window_activity_needs(needs);
  add_account_needs(needs);
  add_work_total_needs(needs);
  add_host_line_needs(needs);
}

Timeline::Timeline(const ReportOptions& options, StoredTrace& trace)
    : devices(survey_devices(trace)),
      steady(steady_state_of(options, trace, devices)),
      trace_(trace) {
  parallel_for(3, [&](size_t task, size_t /*worker*/) {
    if (task == 0) sweep_commands();
    if (task == 1) work = work_totals(trace, steady.window);
    if (task == 2) note = describe(options, trace, devices, steady);
  });
  operators = operator_totals(trace, work, options.device_limits);
  slow_steps = find_slow_steps(trace, devices, steady);
}

void Timeline::sweep_commands() {
  if (devices.empty()) {
    activity = activity_in(trace_, devices, std::array{steady.window})[0];
    return;
  }
  WindowActivityMeter in_window(trace_, devices, std::array{steady.window});
  RankActivityMeter in_all(trace_, devices);
  accounts_ = account_for_idle_time(
      trace_, devices, steady, [&](const Slice& slice, std::span<const DeviceCommand> commands) {
        in_window.add(slice, commands);
        in_all.add(commands);
      });
  activity = in_window.finish()[0];
  whole_run = in_all.finish();
}

std::unique_ptr<Timeline> timeline_of(const ReportOptions& options, StoredTrace& trace) {
  return trace.is_instrumented ? nullptr : std::make_unique<Timeline>(options, trace);
}

std::span<const uint32_t> Timeline::backward_callers() const {
  if (backward_callers_.empty()) backward_callers_ = find_backward_callers(trace_);
  return backward_callers_;
}

std::vector<bool> Timeline::with_their_callers(std::span<const char> threads) const {
  std::vector<bool> all(threads.begin(), threads.end());
  const std::span<const uint32_t> callers = backward_callers();
  for (size_t thread = 0; thread < callers.size(); ++thread) {
    if (all[thread]) all[callers[thread]] = true;
  }
  return all;
}

std::vector<bool> Timeline::main_threads() const {
  return find_main_threads(trace_, steady.steps, backward_callers());
}

bool Timeline::matters(int64_t cost) const {
  return is_significant(cost, activity.length(), Rule().least_share);
}

bool is_significant(int64_t cost, int64_t steady_time, double least_share) {
  constexpr int64_t least_cost = 1'000'000;
  return cost >= least_cost &&
         static_cast<double>(cost) >= least_share * static_cast<double>(steady_time);
}

}  // namespace accelkit
