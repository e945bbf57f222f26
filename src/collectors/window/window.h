// When to record, if the user chose only part of the run. This is a shared library so that all the
// collectors in a process agree: an NVTX range may start the recording of CUDA work. Events that
// begin while the window is open are recorded; allocations always are.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)

namespace accelkit::window {

// False if the whole run is recorded, which makes everything below trivial.
bool is_limited();

bool is_open();

// For events that are reported afterwards, by a time on capture::now()'s clock.
bool was_open(int64_t time);

// Whether the user chose this range, or cudaProfilerStart and Stop, to open the window.
// `domain` may be null.
bool is_trigger_range(const char* domain, const char* text);
bool is_triggered_by_api();

// The trigger began or ended. Holds nest.
void hold();
void let_go();

}  // namespace accelkit::window

#pragma GCC visibility pop
