// Under MPI, nsys writes a file for each rank.
#pragma once

#include "readers/sqlite/database.h"
#include "trace/trace.h"

namespace accelkit::nsight {

// Nothing unless the export holds exactly one rank, and says when it was recorded.
std::optional<Job::Part> part_of_job(const sqlite::Database& database);

// Makes one job of those that are parts, if they have different ranks and began together.
void join_parts(std::vector<Job>& jobs);

}  // namespace accelkit::nsight
