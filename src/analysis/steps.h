#pragma once

#include "analysis/commands.h"

namespace accelkit {

// One turn of the program's main loop.
struct Step {
  NameId name;          // of the range that marks it
  int64_t range_start;  // of that range
  Interval host;        // what is launched in this time belongs to it
  // From the previous step's finish to its own. A step has finished when its range and all its
  // device work have, so a host that runs ahead does not make it look short.
  Interval time;
};

struct Steps {
  static void add_needs(Needs& needs);

  std::string name;          // of their ranges, without a number
  std::vector<Step> list;    // in order
  bool is_stand_in = false;  // the ranges repeat with the steps, but mark something else

  // The step in which something was launched, or list.size().
  [[nodiscard]] size_t index_at(int64_t launch) const;

  // The time in which a device can be called idle: that of its work, widened to all the steps.
  [[nodiscard]] Interval time_with(const WorkExtent& device) const;
};

// By the range named `wanted`, or if that is empty by the likeliest. There may be none.
Steps find_steps(const StoredTrace& trace, const Devices& devices, const std::string& wanted);

// "ProfilerStep#12" and "step 3" are "ProfilerStep" and "step".
std::string_view without_number(std::string_view range);

}  // namespace accelkit
