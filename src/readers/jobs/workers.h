// Finds the ranks among the processes of one file.
#pragma once

#include <map>

#include "model/job.h"

namespace accelkit {

// One file of a job, or one rank of a capture.
struct SharedFile {
  RankReader read;
  bool may_hold_several_ranks = false;
  std::map<int64_t, int64_t> ranks_by_pid = {};  // as far as the file says
  // Device work in some formats does not name its process, and is given to the first.
  bool work_names_its_process = true;
};

// Returns the readers of a job's ranks. Each process with device work or communication is a rank,
// but processes that worked one after the other are the same rank. All other processes go with
// their file's first rank. If no file holds several ranks, these are the files' own readers.
std::vector<RankReader> divide_into_ranks(const std::vector<SharedFile>& files);

}  // namespace accelkit
