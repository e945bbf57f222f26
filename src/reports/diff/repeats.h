#pragma once

#include "model/job.h"

namespace accelkit {

// Sorts the jobs of one side into repeats of the measurement, each of which is a job or the
// replicas that ran together. Throws UsageError if a folder holds runs that may not be repeats.
std::vector<std::vector<Job>> sort_into_repeats(std::vector<Job> jobs);

}  // namespace accelkit
