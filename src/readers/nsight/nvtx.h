#pragma once

#include "readers/nsight/table.h"

namespace accelkit::nsight {

// Reads the ranges in NVTX_EVENTS. One that never closed ends at the table's last timestamp.
void read_ranges(const EventTable& table, StoredTrace& trace);

}  // namespace accelkit::nsight
