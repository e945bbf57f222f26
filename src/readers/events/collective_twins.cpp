#include "readers/events/collective_twins.h"

namespace accelkit {
namespace {

Interval time_of(Event& event) {
  return {event[Value::start], event[Value::start] + event[Value::duration]};
}

}  // namespace

void CollectiveTwins::add_collective(Event collective) {
  collectives_[collective[Ref::device]].add(time_of(collective));
}

void CollectiveTwins::for_each_lone_task(const std::function<void(const Event&)>& visit) {
  if (tasks_.empty()) return;
  std::map<uint32_t, OverlapIndex> by_device;
  for (auto& [device, set] : collectives_) by_device.emplace(device, std::move(set));
  for (Event& task : tasks_) {
    // The two rows' times are rounded separately, so a twin need not lie wholly inside.
    const Interval time = time_of(task);
    const auto collectives = by_device.find(task[Ref::device]);
    const bool is_twin =
        collectives != by_device.end() && collectives->second.length_in(time) > time.length() / 2;
    if (!is_twin) visit(task);
  }
}

}  // namespace accelkit
