// The rule for which files make a job, which docs/jobs.md states for users.
#pragma once

#include "readers/jobs/recording.h"

namespace accelkit {

struct JobFiles {
  std::vector<Recording> recordings;  // in order of the user's arguments, and then of path
  size_t run = 0;                     // replicas that ran at the same time have the same number
  std::vector<std::string> warnings = {};
};

// Sorts recordings into jobs, in order of the user's arguments. Recordings are ranks of one job if
// they are of one form and either
// - have different ranks out of the same number, and were recorded within a minute, or
// - have no ranks, and are of different processes that ran at the same time.
// A recording without work that ran beside one with work is a front end, and is left out.
std::vector<JobFiles> sort_into_jobs(std::vector<Recording> recordings);

}  // namespace accelkit
