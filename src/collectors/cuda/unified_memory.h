// Turns on CUPTI's reports of migrations and page faults, which not every system has.
#pragma once

namespace accelkit::cuda {

// Works only once the driver has started. After it has worked, it does nothing.
void enable_unified_memory();
void disable_unified_memory();

// Tells the user, once, if the program has managed memory whose moves we cannot see.
void note_managed_allocation();

}  // namespace accelkit::cuda
