#pragma once

#include <cstdint>

namespace accelkit::capture {

// When the process started, in clock ticks since boot, or 0 if there is none or it has exited.
// With the host and the pid, this names one process.
uint64_t process_start_ticks(int32_t pid);

}  // namespace accelkit::capture
