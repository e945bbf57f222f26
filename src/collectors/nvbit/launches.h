#pragma once

#include <string_view>

namespace accelkit::nvbit {

// Counts a line of mem_trace's, given without its "MEMTRACE: ". Returns false if it is not one of
// the trace's. Any thread may call it.
bool record_line(const char* line);

}  // namespace accelkit::nvbit
