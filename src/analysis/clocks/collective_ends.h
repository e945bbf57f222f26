// The ends of collectives, which happen at about the same instant on all their ranks.
#pragma once

#include <map>

#include "analysis/clocks/clock_fit.h"
#include "analysis/collectives.h"

namespace accelkit {

// A sample of one rank's collectives, whose size does not grow with the run. Ranks that share a
// series sample the same parts of it.
struct CollectiveEnds {
  struct End {
    int64_t position;
    int64_t time;
    int64_t duration;
  };
  struct Series {
    std::vector<End> ends;    // in order of position
    int64_t count = 0;        // before sampling
    bool is_counted = false;  // See CollectiveCall::is_counted.
  };

  CollectiveEnds() = default;

  // Communication kernels must have been marked.
  explicit CollectiveEnds(const StoredTrace& trace);

  void shift_times(int64_t distance);

  std::map<uint64_t, Series> series;
  Interval span;        // all of the rank's time
  bool is_cut = false;  // The recording is known to lack parts of the run.
};

// Fits a rank's clock to another's. Returns nothing unless they share collectives that can be
// paired with confidence.
std::optional<ClockFit> fit_on_collectives(const CollectiveEnds& own, const CollectiveEnds& other);

}  // namespace accelkit
