#include "model/allocations.h"

#include <algorithm>

namespace accelkit {

void add_allocations(std::vector<MemoryChange> changes, int64_t end, StoredTrace& trace) {
  for (const MemoryChange& change : changes) end = std::max(end, change.time);
  const auto place = [](const MemoryChange& change) {
    return std::pair(change.process, change.address);
  };
  std::ranges::stable_sort(changes, {}, [&](const MemoryChange& change) {
    return std::pair(place(change), change.time);
  });

  for (size_t i = 0; i < changes.size(); ++i) {
    const MemoryChange& change = changes[i];
    if (!change.allocates) continue;
    const bool is_released = i + 1 < changes.size() && place(changes[i + 1]) == place(change);
    Event event;
    event[Value::start] = change.time;
    event[Value::duration] = (is_released ? changes[i + 1].time : end) - change.time;
    event[Value::bytes] = change.bytes;
    event[Value::is_released] = is_released ? 1 : 0;
    event[Value::address] = static_cast<int64_t>(change.address);
    event[Ref::process] = change.process;
    event[Ref::device] = change.device;
    trace[Kind::allocation].append(event);
  }
}

}  // namespace accelkit
