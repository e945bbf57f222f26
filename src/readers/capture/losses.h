#pragma once

#include <vector>

#include "readers/capture/rank_builder.h"

namespace accelkit::capture {

struct ListedFile {
  std::string path;
  std::optional<FileHeader> header;
};

// Warns of all that a rank, which has been read, does not hold.
void report_losses(const std::vector<ListedFile>& files, RankBuilder& rank);

}  // namespace accelkit::capture
