// How each rank spent its steady state, for the `ranks` report and for the page.
#pragma once

#include "analysis/activity.h"
#include "reports/phases.h"

namespace accelkit {

struct RankTimes {
  int64_t rank = 0;
  int64_t steps = 0;
  int64_t average_step = 0;
  Activity activity;
  bool has_devices = false;
  SteadyStateNote note;
};

// Of a job with several ranks, it judges their comparable_state() and not `steady`. If the activity
// in `steady` is known, passing it may save a scan.
RankTimes measure_rank(const Input& input, const StoredTrace& trace, const Devices& devices,
                       const SteadyState& steady, const Activity* activity = nullptr);

Document ranks_table(const Input& input, std::span<const RankTimes> ranks);

}  // namespace accelkit
