#include "analysis/memory_history.h"

#include <queue>

#include "base/statistics.h"
#include "model/slices.h"

namespace accelkit {

void add_history_needs(Needs& needs) {
  needs.add(Kind::allocation,
            {Value::start, Value::duration, Value::bytes, Value::is_released, Ref::device});
  needs.memory_parts |= memory_part::regions;
}

std::vector<MemoryEvent> memory_history(const Trace& trace) {
  // At one instant, what is older is released first, so that a swap makes no peak.
  std::vector<MemoryEvent> events;
  std::vector<MemoryEvent> later;
  const auto add = [&](MemoryEvent made, bool is_released, int64_t end) {
    later.push_back(made);
    if (is_released)
      (end > made.time ? events : later)
          .push_back({end, made.is_tensor, false, made.device, made.bytes});
  };
  const Events& allocations = trace[Kind::allocation];
  for (RowIndex row = 0; row < allocations.size(); ++row) {
    const int64_t device = trace.devices[allocations[Ref::device][row]].physical;
    add({allocations.start(row), false, true, device, allocations[Value::bytes][row]},
        allocations[Value::is_released][row] == 1, allocations.end(row));
  }
  for (const Region& tensor : trace.memory ? trace.memory->tensors : std::span<const Region>()) {
    add({tensor.allocated, true, true, tensor.device, tensor.bytes}, tensor.is_released(),
        tensor.released);
  }
  events.insert(events.end(), later.begin(), later.end());
  std::ranges::stable_sort(events, {}, &MemoryEvent::time);

  std::map<std::pair<bool, int64_t>, int64_t> on_device;
  std::map<std::pair<bool, bool>, int64_t> in_all;
  for (MemoryEvent& event : events) {
    const int64_t bytes = event.bytes == no_value ? 0 : event.bytes;
    int64_t& live = on_device[{event.is_tensor, event.device}];
    accumulate(live, event.allocates ? bytes : -bytes);
    int64_t& all = in_all[{event.is_tensor, event.device == host_device}];
    accumulate(all, event.allocates ? bytes : -bytes);
    event.live_on_device = live;
    event.live_in_all = all;
  }
  return events;
}

std::map<int64_t, int64_t> peak_memory(const StoredTrace& trace) {
  struct Use {
    using Release = std::pair<int64_t, int64_t>;  // time, bytes
    std::priority_queue<Release, std::vector<Release>, std::greater<>> releases;
    int64_t live = 0;
  };
  std::map<int64_t, Use> uses;
  std::map<int64_t, int64_t> peaks;
  const Fields fields{Value::start, Value::duration, Value::bytes, Ref::device};
  for_each_slice(trace, Needs().add(Kind::allocation, fields), [&](const Slice& slice) {
    const Events& allocations = slice[Kind::allocation];
    for (const RowIndex row : slice.rows(Kind::allocation)) {
      const int64_t bytes = allocations[Value::bytes][row];
      if (bytes <= 0) continue;
      const int64_t device = trace.devices[allocations[Ref::device][row]].physical;
      auto& [releases, live] = uses[device];
      for (; !releases.empty() && releases.top().first <= allocations.start(row); releases.pop())
        live -= releases.top().second;
      accumulate(live, bytes);
      peaks[device] = std::max(peaks[device], live);
      // An allocation counts even if the trace ends the instant that it is made.
      releases.emplace(std::max(allocations.end(row), allocations.start(row) + 1), bytes);
    }
  });
  return peaks;
}

}  // namespace accelkit
