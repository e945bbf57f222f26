#pragma once

#include <vector>

#include "model/stored_trace.h"

namespace accelkit {

// An allocation or a release, as sources record them. A release needs no bytes or device.
struct MemoryChange {
  int64_t time = 0;
  bool allocates = false;
  uint32_t process = 0;
  uint64_t address = 0;
  int64_t bytes = no_value;
  uint32_t device = 0;
};

// Pairs the changes, given in any order, into allocation events. Memory that is never released
// lasts until `end` or the last change, whichever is later.
void add_allocations(std::vector<MemoryChange> changes, int64_t end, StoredTrace& trace);

}  // namespace accelkit
