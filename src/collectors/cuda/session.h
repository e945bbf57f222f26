// Taking CUPTI and giving it back. The caller locks.
#pragma once

namespace accelkit::cuda {

// Finds a libcupti and starts recording. If it cannot, it tells the user why and returns false.
bool start_session();

// Flushes, and leaves CUPTI set as the next profiler expects to find it.
void end_session();

// Starts again after end_session(). False if the other profiler has not let go.
bool restart_session();

}  // namespace accelkit::cuda
