// Kernel and graph launches. A launch's callbacks all come on the thread that makes it.
//
// A launch does not wait for its kernel, which may itself be waiting for a later one. Counts are
// read when the program waits, and at exit.
#pragma once

#include "collectors/sanitizer/library.h"

namespace accelkit::sanitizer {

void begin_launch(const Sanitizer_LaunchData& kernel);

void begin_graph(const Sanitizer_GraphLaunchData& graph);
void add_graph_kernel(const Sanitizer_LaunchData& kernel);
void note_graph_allocation();

// An uploaded graph may be launched from the device, with no callback.
void upload_graph_kernel(const Sanitizer_LaunchData& kernel);

// Returns whether this thread has begun a kernel or graph launch that it has not yet ended.
bool is_submitting();

// Ends this thread's launch, and gives back the batch of counters that it borrowed.
void end_submission();

}  // namespace accelkit::sanitizer
