#pragma once

#include "reports/findings/losses.h"
#include "engine/input.h"
#include "analysis/activity.h"
#include "analysis/steady_state.h"

namespace accelkit {

// What the rules on time know of one rank's steady state. It is worked out once for them all.
class Timeline {
 public:
  static void add_needs(Needs& needs);

  Timeline(const Input& input, const Trace& trace);

  [[nodiscard]] const Account& lost_to(IdleReason loss) const {
    return losses_[static_cast<size_t>(loss)];
  }

  // Whether a rule's finding of this cost would be shown. It saves wording those that would not.
  [[nodiscard]] bool matters(int64_t cost) const;

  Lanes devices;
  SteadyState steady;
  Activity activity;

 private:
  Accounts losses_;
};

// Whether a cost is worth a user's attention in a steady state of that length.
bool is_significant(int64_t cost, int64_t steady_time, double least_share);

}  // namespace accelkit
