// The process's live allocations and tensors, on all devices: they share one address space.
#pragma once

#include "collectors/sanitizer/array.h"
#include "collectors/sanitizer/library.h"
#include "collectors/sanitizer/tally.h"

namespace accelkit::sanitizer {

// These two also write the records.
void add_allocation(const Sanitizer_ResourceMemoryData& memory, bool is_on_host);
void release_allocation(uint64_t address, bool is_peer_mapping = false);

// What is left when a context ends gets no release, which makes it a leak.
void forget_allocations(CUcontext context);

void add_tensor(uint64_t address, uint64_t bytes);
void release_tensor(uint64_t address);

struct Allocation {
  uint64_t begin;
  uint64_t end;
  CUcontext context;
  uint32_t device;
  capture::Memory memory;
  bool is_peer_mapping;
};

// All zeros if none holds the address.
Allocation allocation_at(uint64_t address);

// Of all the allocations together.
uint64_t live_blocks();

struct Snapshot {
  Array<Buffer> buffers;  // the allocations, then the tensors
  uint32_t allocation_count = 0;
  uint64_t version = 0;
  int64_t time = 0;  // at which exactly these were live
};

// False if there is no memory.
bool update(Snapshot& snapshot);

}  // namespace accelkit::sanitizer
