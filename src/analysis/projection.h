#pragma once

#include "analysis/range_launches.h"
#include "analysis/ranges.h"
#include "model/trace.h"

namespace accelkit {

// Ranges carried over from the host's timeline to the device's.
struct Projection {
  struct Projected {
    RowIndex range;
    Interval on_device;  // from the first start to the last end of its work, gaps included
    uint32_t launches;   // calls, so a graph launch counts once
  };

  static void add_needs(Needs& needs);

  std::vector<Projected> ranges;  // only those that own work
  RangeTree tree;
  Column<uint32_t> children;  // for every range of the trace: its children that own work
};

Projection project_ranges(const Trace& trace, Ownership ownership);

}  // namespace accelkit
