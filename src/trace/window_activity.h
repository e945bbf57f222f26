#pragma once

#include "trace/activity.h"
#include "trace/commands.h"

namespace accelkit {

void add_window_activity_needs(Needs& needs);

// How a rank spent each of the windows, which are in order and do not overlap. Calls that hold the
// host, such as MPI's, count as communication. With several devices, it is their average.
std::vector<Activity> activity_in(const Trace& trace, const Lanes& devices,
                                  std::span<const Interval> windows);

}  // namespace accelkit
