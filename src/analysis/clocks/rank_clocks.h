// Finds how to bring each rank of a job to the clock of its first rank.
#pragma once

#include <string>

#include "analysis/clocks/collective_ends.h"

namespace accelkit {

// What a rank tells of its clock.
struct ClockEvidence {
  ClockEvidence() = default;

  // Takes all but the collectives.
  explicit ClockEvidence(const StoredTrace& trace);

  int64_t rank = 0;
  std::string host;           // empty if not known
  int64_t origin = no_value;  // See TraceInfo::origin.
  int64_t start = 0;          // of the recording or the first event, whichever is earlier
  // Its time 0 is its own, and its origin is a Unix time that is read too coarsely to rely on.
  bool has_own_session = false;
  CollectiveEnds ends;
};

struct RankClock {
  int64_t rank = 0;
  std::string host;
  // The rank whose clock this one is brought to. It is the job's first, unless no chain of shared
  // collectives and hosts leads there.
  int64_t reference = 0;
  ClockCorrection correction;  // for the times that the rank's reader gives
  int64_t start = 0;           // See ClockEvidence::start.
  // How far the rank's clock was ahead of the reference's at its start. This differs from the
  // correction if the ranks' times count from different origins.
  int64_t offset = 0;
  double error = 0;         // in nanoseconds
  int64_t collectives = 0;  // that the fit used; 0 on the reference's own clock
};

// Ranks of one host share a clock, unless their collectives show that they do not. Each other clock
// is reached from the reference by the chain of fits that has the least error.
std::vector<RankClock> align_clocks(std::vector<ClockEvidence> ranks);

}  // namespace accelkit
