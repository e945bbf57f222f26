// Oclgrind reports a command's accesses from the host piece by piece: each row of a rectangle, each
// repeat of a fill's pattern, and a copy as a load and then a store. These put them together again.
#pragma once

#include "collectors/oclgrind/buffers.h"

namespace accelkit::simulator {

// `data` is where Oclgrind keeps those bytes.
void add_host_load(const Buffers::Place& place, uint64_t bytes, const void* data);
void add_host_store(const Buffers::Place& place, uint64_t bytes, const void* data);
void add_map(const Buffers::Place& place, uint64_t bytes, bool reads, bool writes);

// Writes the record of this thread's pieces so far.
void end_transfer();

}  // namespace accelkit::simulator
