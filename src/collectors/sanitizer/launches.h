// Kernel and graph launches. A launch's callbacks all come on the thread that makes it.
//
// A launch does not wait for its kernel, which may itself be waiting for a later one. Counts are
// read when the program waits, or else when a batch is due.
#pragma once

#include "collectors/sanitizer/library.h"

namespace accelkit::sanitizer {

void begin_launch(const Sanitizer_LaunchData& kernel);
void end_launch();  // may wait

void begin_graph(const Sanitizer_GraphLaunchData& graph);
void add_graph_kernel(const Sanitizer_LaunchData& kernel);
void note_graph_allocation();
void end_graph();
// NVIDIA's guide allows waiting in the callback of an API call, and is silent on those of a graph.
void leave_graph_call();

}  // namespace accelkit::sanitizer
