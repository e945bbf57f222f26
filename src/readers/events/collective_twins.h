#pragma once

#include <functional>
#include <map>
#include <vector>

#include "model/interval_set.h"

namespace accelkit {

// Some profilers list a collective twice: as the operation, and as the task that carried it out.
// The two may come in any order and in different files, so tasks are held back until all is read.
class CollectiveTwins {
 public:
  // Both take an event that has its times and its device.
  void add_collective(Event collective);
  void add_task(const Event& task) { tasks_.push_back(task); }

  // Visits the tasks that ran during no collective of their device.
  void for_each_lone_task(const std::function<void(const Event&)>& visit);

 private:
  std::map<uint32_t, IntervalSet> collectives_;  // by device
  std::vector<Event> tasks_;
};

}  // namespace accelkit
