#include "reports/findings/timeline.h"

#include "base/parallel.h"
#include "reports/findings/rule.h"
#include "reports/phases.h"
#include "analysis/window_activity.h"

namespace accelkit {

void Timeline::add_needs(Needs& needs) {
  SteadyState::add_needs(needs);
  add_window_activity_needs(needs);
  add_loss_needs(needs);
}

Timeline::Timeline(const Input& input, const Trace& trace)
    : devices(commands_by_device(trace)), steady(steady_state_of(input, trace, devices)) {
  parallel_for(2, [&](size_t task, size_t /*worker*/) {
    if (task == 0) losses_ = account_for_losses(trace, devices, steady);
    if (task == 1) activity = activity_in(trace, devices, std::array{steady.window})[0];
  });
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
