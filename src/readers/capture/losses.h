#pragma once

#include "readers/capture/listed_files.h"
#include "readers/capture/rank_builder.h"

namespace accelkit::capture {

// Warns of all that a rank, which has been read, does not hold, and sets its Trace's flags.
void report_losses(const std::filesystem::path& rank_folder, const std::vector<ListedFile>& files,
                   RankBuilder& rank);

}  // namespace accelkit::capture
