// Copies and fills. The API gives no device times, so each is an instant in the call that queued
// it.
#pragma once

#include "collectors/sanitizer/library.h"

namespace accelkit::sanitizer {

void record_copy(const Sanitizer_MemcpyData& copy, bool is_in_graph);
void record_fill(const Sanitizer_MemsetData& fill);

}  // namespace accelkit::sanitizer
