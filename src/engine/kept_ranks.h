// Lets several reports share one reading of a job.
#pragma once

#include "model/job.h"

namespace accelkit {

// The needs of one reading that serves both. Kernels are spelled as `a` spells them, if it names
// any.
Needs joint_needs(const Needs& a, const Needs& b);

// Returns a job that reads each rank once, with the `expected` needs besides the first that it is
// asked for, and keeps it. Events beyond the memory budget wait on disk. A rank is read again if it
// is asked for more, or if the names of the ranks before it have filled their share of the budget.
Job with_ranks_kept(Job job, const std::optional<Needs>& expected = std::nullopt);

}  // namespace accelkit
