#pragma once

#include "readers/capture/rank_builder.h"
#include "readers/capture/stored_file.h"

namespace accelkit::capture {

// Adds the events in one file, which has a header, to its rank.
void decode_file(const StoredFile& file, const FileHeader& header, RankBuilder& rank);

}  // namespace accelkit::capture
