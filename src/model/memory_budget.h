#pragma once

#include <cstddef>

namespace accelkit {

// The bytes of packed events that analysis keeps in memory before it moves them to a temporary
// file: ACCELKIT_MEMORY, or else 256 MB. Throws UsageError if the variable is not a size.
size_t memory_budget();

// Overrides the variable. No trace may be stored at the time, since its blocks follow the budget.
void set_memory_budget(size_t bytes);

// About how many events a slice holds. Unless the budget is tiny, a slice fits a core's cache.
size_t slice_events();

}  // namespace accelkit
