#pragma once

#include <cstddef>
#include <functional>

namespace accelkit {

// The number of CPUs that this process may run on.
size_t worker_count();

// Runs body(task, worker) for each task in [0, tasks), with worker < worker_count(). One worker
// runs one task at a time. The first exception stops further tasks and is rethrown here.
//
// Loops may nest. An inner loop gets only the CPUs that the outer ones leave idle.
void parallel_for(size_t tasks, const std::function<void(size_t task, size_t worker)>& body);

// Divides a task of parallel_in_order() in two. What the task does before wait() runs beside other
// tasks. What it does afterwards runs alone, and after all earlier tasks have ended.
class Turn {
 public:
  struct Queue;

  Turn(Queue& queue, size_t task, size_t worker) : worker(worker), queue_(queue), task_(task) {}

  void wait();

  const size_t worker;  // below worker_count()

 private:
  Queue& queue_;
  size_t task_;
};

// Runs tasks whose results must be used in order, and holds only a few results at a time. If
// several tasks throw, the exception of the earliest is rethrown.
void parallel_in_order(size_t tasks, const std::function<void(size_t task, Turn& turn)>& body);

}  // namespace accelkit
