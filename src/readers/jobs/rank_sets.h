// Sorts recordings that know their ranks into jobs.
#pragma once

#include "readers/jobs/recording.h"

namespace accelkit {

struct RankSet {
  std::vector<Recording*> recordings;  // in order of rank, and no rank twice
  // It is one of several simultaneous recordings of which nothing tells how they belong together.
  bool is_ambiguous = false;
};

// The recordings are of one form, and of jobs of one size. Those that are over a minute apart are
// of different jobs. Where a rank still repeats, their paths decide, and failing that their times.
// The sets come in order of time.
std::vector<RankSet> sort_into_rank_sets(const std::vector<Recording*>& recordings);

// Whether two inspected recordings are of different processes that ran at the same time.
bool ran_together(const Recording& a, const Recording& b);

// Ranks begin to record within this many nanoseconds of another's recording. It is ample for a
// launch, and for the hosts' clocks.
inline constexpr int64_t most_rank_delay = 60'000'000'000;

}  // namespace accelkit
