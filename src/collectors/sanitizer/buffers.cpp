#include "collectors/sanitizer/buffers.h"

#include <atomic>
#include <bit>

#include "capture/access_counting.h"
#include "capture/writer.h"
#include "collectors/address_map.h"
#include "collectors/cuda/devices.h"
#include "collectors/lock.h"
#include "collectors/sanitizer/problems.h"

namespace accelkit::sanitizer {
namespace {

using capture::Memory;

// Records are timed under the lock, so that a snapshot's time agrees with them.
constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit AddressMap<Allocation> allocations;
constinit AddressMap<Buffer> tensors;
constinit uint64_t version = 1;
constinit std::atomic<uint64_t> block_count = 0;

Memory memory_of(uint32_t flags, bool is_on_host) {
  constexpr uint32_t not_the_programs =
      SANITIZER_MEMORY_FLAG_MODULE | SANITIZER_MEMORY_FLAG_CG_RUNTIME | SANITIZER_MEMORY_FLAG_CNP;
  if ((flags & not_the_programs) != 0) return Memory::module;
  if ((flags & SANITIZER_MEMORY_FLAG_MANAGED) != 0) return Memory::shared;
  const bool is_pinned = (flags & SANITIZER_MEMORY_FLAG_HOST_PINNED) != 0;
  return is_on_host || is_pinned ? Memory::host : Memory::device;
}

void erase(uint64_t address) {
  block_count -= capture::block_count_for(allocations.find(key_of(address))->end - address);
  allocations.erase(key_of(address));
  ++version;
}

void release(uint64_t address) {
  erase(address);
  capture::write(capture::ReleaseRecord{capture::now(), address});
}

}  // namespace

void add_allocation(const Sanitizer_ResourceMemoryData& memory, bool is_on_host) {
  const uint64_t end = memory.address + memory.size;
  if (memory.address == 0 || end <= memory.address) return;
  const bool is_peer_mapping = (memory.flags & SANITIZER_MEMORY_FLAG_PEER) != 0;
  const Memory kind = memory_of(memory.flags, is_on_host);
  const uint32_t device =
      kind == Memory::host
          ? 0
          : cuda::use_device(is_peer_mapping ? memory.sourceDevice : memory.device);
  const Lock lock(mutex);
  while (const Allocation* old = allocations.find(key_of(memory.address), memory.size)) {
    // Memory is announced again for each context that maps it.
    if (old->begin == memory.address && old->end == end) return;
    release(old->begin);
  }
  Allocation* added = allocations.find_or_add(key_of(memory.address), memory.size);
  if (added == nullptr) return report(Problem::host_memory);
  *added = {memory.address, end, memory.context, device, kind, is_peer_mapping};
  block_count += capture::block_count_for(memory.size);
  ++version;
  capture::write(
      capture::AllocationRecord{capture::now(), 0, memory.address, memory.size, device, kind});
}

void release_allocation(uint64_t address, bool is_peer_mapping) {
  const Lock lock(mutex);
  const Allocation* known = allocations.find(key_of(address));
  if (known != nullptr && known->begin == address && (!is_peer_mapping || known->is_peer_mapping))
    release(address);
}

void forget_allocations(CUcontext context) {
  const Lock lock(mutex);
  Array<uint64_t> addresses;
  allocations.for_each([&](const Allocation& allocation) {
    if (allocation.context == context && !addresses.add(allocation.begin))
      report(Problem::host_memory);
  });
  for (const uint64_t address : addresses) erase(address);
}

void add_tensor(uint64_t address, uint64_t bytes) {
  const Lock lock(mutex);
  while (const Buffer* old = tensors.find(key_of(address), bytes))
    tensors.erase(key_of(old->begin));
  if (Buffer* added = tensors.find_or_add(key_of(address), bytes))
    *added = {address, address + bytes};
  ++version;
}

void release_tensor(uint64_t address) {
  const Lock lock(mutex);
  tensors.erase(key_of(address));
  ++version;
}

Allocation allocation_at(uint64_t address) {
  const Lock lock(mutex);
  const Allocation* known = allocations.find(key_of(address));
  return known != nullptr ? *known : Allocation{};
}

uint64_t live_blocks() {
  return block_count;
}

bool update(Snapshot& snapshot) {
  const Lock lock(mutex);
  snapshot.time = capture::now();
  if (snapshot.version == version) return true;
  bool is_whole = true;
  snapshot.buffers.clear();
  allocations.for_each([&](const Allocation& allocation) {
    const uint64_t bytes = allocation.end - allocation.begin;
    const uint64_t shift = std::countr_zero(capture::block_bytes_for(bytes));
    is_whole &= snapshot.buffers.add({allocation.begin, allocation.end, shift});
  });
  snapshot.allocation_count = snapshot.buffers.size();
  tensors.for_each([&](const Buffer& tensor) { is_whole &= snapshot.buffers.add(tensor); });
  snapshot.version = is_whole ? version : 0;
  return is_whole;
}

}  // namespace accelkit::sanitizer
