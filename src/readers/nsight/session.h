#pragma once

#include "readers/jobs/recording.h"
#include "readers/sqlite/database.h"

namespace accelkit::nsight {

// Fills in when and where an export was recorded, and which ranks it holds. It reads only a few
// rows of the tables of events.
void describe_session(const sqlite::Database& database, Recording& recording);

}  // namespace accelkit::nsight
