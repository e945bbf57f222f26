#pragma once

#include "readers/nsight/table.h"

namespace accelkit::nsight {

// Pairs the allocations and releases in CUDA_GPU_MEMORY_USAGE_EVENTS, which an export has only
// after `nsys profile --cuda-memory-usage=true`.
void read_allocations(const EventTable& table, StoredTrace& trace);

}  // namespace accelkit::nsight
