#pragma once

#include <map>

#include "model/memory.h"
#include "model/stored_trace.h"

namespace accelkit {

// An allocation or a release, and what was live after it.
struct MemoryEvent {
  int64_t time = 0;
  bool is_tensor = false;
  bool allocates = false;
  int64_t device = no_value;  // a Device::physical, or host_device
  int64_t bytes = no_value;
  int64_t live_on_device = 0;  // both of its own kind: allocations, or tensors
  int64_t live_in_all = 0;     // on all devices; for the host's tensors, on the host
};

void add_history_needs(Needs& needs);

// Returns the allocations and releases in order of time. It needs no recorded accesses.
std::vector<MemoryEvent> memory_history(const Trace& trace);

// The most bytes allocated at one time, by Device::physical. Needs the allocations' start,
// duration, bytes and device.
std::map<int64_t, int64_t> peak_memory(const StoredTrace& trace);

}  // namespace accelkit
