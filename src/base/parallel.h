#pragma once

#include <cstddef>
#include <functional>

namespace accelkit {

// The number of CPUs that this process may run on.
size_t worker_count();

// Runs body(task, worker) for each task in [0, tasks), with worker < worker_count(). One worker
// runs one task at a time. The first exception stops further tasks and is rethrown here.
void parallel_for(size_t tasks, const std::function<void(size_t task, size_t worker)>& body);

}  // namespace accelkit
