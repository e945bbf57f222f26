// Oclgrind reports a command's accesses from the host piece by piece: each row of a rectangle, each
// repeat of a fill's pattern, and a copy as a load and then a store. These put them together again.
#pragma once

#include <atomic>

#include "collectors/oclgrind/buffers.h"

namespace accelkit::simulator {

// A fill comes a few bytes at a time, so even finding a thread's own storage for each would add a
// third to Oclgrind's time. One fill at a time in the process is followed here instead.
struct FillShortCut {
  std::atomic<const void*> pattern = nullptr;
  size_t next = 0;  // only for the thread whose pattern it is

  bool takes(size_t address, size_t bytes, const void* data) {
    if (data != pattern.load(std::memory_order_relaxed) || address != next) return false;
    next += bytes;
    return true;
  }
};
inline constinit FillShortCut fill_short_cut;

// `data` is where Oclgrind keeps those bytes, and `address` is Oclgrind's for the place.
void add_host_load(const Buffers::Place& place, uint64_t bytes, const void* data);
void add_host_store(const Buffers::Place& place, size_t address, uint64_t bytes, const void* data);
void add_map(const Buffers::Place& place, uint64_t bytes, bool reads, bool writes);

// Writes the record of this thread's pieces so far.
void end_transfer();

}  // namespace accelkit::simulator
