// Counts accesses on the device. A warp's threads sum up among themselves, so a request costs a few
// atomics, not a few for each thread. The tests run this on the CPU, with CUDA's functions
// imitated.
#pragma once

#include "collectors/sanitizer/entry_table.h"

namespace accelkit::sanitizer {

// A bit for each thread of the warp.
using Lanes = uint32_t;

struct Access {
  uint64_t instruction;
  uint64_t address;
  uint32_t bytes;
  capture::AccessKind kind;
};

#ifdef __CUDACC__
ACCELKIT_DEVICE uint32_t own_lane() {
  uint32_t lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

ACCELKIT_DEVICE uint64_t own_grid() {
  uint64_t grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  return grid;
}
#endif

ACCELKIT_DEVICE uint32_t own_warp() {
  const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const uint32_t threads = blockDim.x * blockDim.y * blockDim.z;
  return block * ((threads + capture::warp_threads - 1) / capture::warp_threads) +
         thread / capture::warp_threads;
}

ACCELKIT_DEVICE uint32_t rank_among(Lanes lanes) {
  return __popc(lanes & ((1U << own_lane()) - 1));
}

ACCELKIT_DEVICE bool leads(Lanes lanes) {
  return rank_among(lanes) == 0;
}

// All of `lanes` must call each of these two together.
ACCELKIT_DEVICE Lanes agreeing(Lanes lanes, uint64_t value) {
  return __match_any_sync(lanes, static_cast<unsigned long long>(value));
}

ACCELKIT_DEVICE uint32_t distinct_in_group(Lanes lanes, Lanes group, uint64_t value) {
  return __popc(__ballot_sync(lanes, leads(agreeing(lanes, value) & group)) & group);
}

// All zeros if no buffer holds the address.
ACCELKIT_DEVICE Buffer buffer_at(const Buffers& buffers, uint64_t address) {
  uint32_t low = 0;
  uint32_t high = buffers.count;
  while (low < high) {
    const uint32_t middle = low + (high - low) / 2;
    if (buffers.items[middle].end <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < buffers.count && buffers.items[low].begin <= address ? buffers.items[low] : Buffer{};
}

ACCELKIT_DEVICE void add_accesses(Entry& entry, capture::AccessKind kind, uint32_t accesses) {
  using enum capture::AccessKind;
  capture::AccessCounts& counts = entry.counts;
  add(kind == load ? counts.loads : kind == store ? counts.stores : counts.atomics, accesses);
}

ACCELKIT_DEVICE uint32_t sectors_for(uint32_t bytes) {
  return (bytes + capture::sector_bytes - 1) / capture::sector_bytes;
}

// A device aligns accesses to their size. So two of a request are the same or apart, and each lies
// in one sector; except a bulk copy, which is alone in its request.
ACCELKIT_DEVICE void count_at_site(const Tally& tally, Origin origin, Lanes request,
                                   const Access& access, uint64_t allocation) {
  const uint64_t tensor = buffer_at(tally.tensors, access.address).begin;
  const Lanes group = agreeing(request, allocation) & agreeing(request, tensor);
  const uint32_t addresses = distinct_in_group(request, group, access.address);
  const uint32_t sectors =
      distinct_in_group(request, group, access.address / capture::sector_bytes);
  if (!leads(group)) return;
  const uint64_t place = tally.keeps_instructions_apart ? access.instruction : 0;
  Entry* entry = entry_for(tally, {origin, allocation, 0, tensor, place}, access.instruction);
  if (entry == nullptr) return;
  const uint32_t accesses = __popc(group);
  const uint32_t lead_in = access.address % capture::sector_bytes;
  add_accesses(*entry, access.kind, accesses);
  add(entry->counts.bytes, uint64_t{accesses} * access.bytes);
  add(entry->counts.sectors_needed, sectors_for(addresses * access.bytes));
  add(entry->counts.sectors_fetched, uint64_t{sectors} * sectors_for(lead_in + access.bytes));
}

ACCELKIT_DEVICE void count_in_blocks(const Tally& tally, Origin origin, Lanes request,
                                     const Access& access, const Buffer& allocation) {
  const uint64_t end = access.address + access.bytes;
  const uint64_t offset = access.address - allocation.begin;
  const uint64_t first = offset >> allocation.block_shift;
  const Lanes group = agreeing(request, allocation.begin + (first << allocation.block_shift));
  if (allocation.end == 0) return;
  const uint64_t last = ((end < allocation.end ? end : allocation.end) - 1 - allocation.begin) >>
                        allocation.block_shift;
  for (uint64_t block = leads(group) ? first : first + 1; block <= last; ++block) {
    const Key key{origin, allocation.begin, allocation.block_shift, 0, block};
    if (Entry* entry = entry_for(tally, key, access.instruction))
      add_accesses(*entry, access.kind, block == first ? __popc(group) : 1);
  }
}

ACCELKIT_DEVICE void add_to_trace(const Tally& tally, Origin origin, Lanes request,
                                  const Access& access) {
  unsigned long long first = 0;
  if (leads(request)) first = add(tally.totals->trace_items, __popc(request));
  const uint64_t index =
      __shfl_sync(request, first, __ffs(static_cast<int>(request)) - 1) + rank_among(request);
  if (index >= tally.trace_room) return;
  tally.trace[index] = {origin, capture::TracedAccess{access.address, own_warp(), access.bytes,
                                                      own_lane(), access.kind}};
}

// All of `request` call this together, with accesses that differ only in address.
ACCELKIT_DEVICE void count_request(const Tally& tally, Lanes request, const Access& access) {
  const Origin origin{tally.submission, tally.is_graph ? static_cast<uint32_t>(own_grid()) : 0};
  const Buffer allocation = buffer_at(tally.allocations, access.address);
  count_at_site(tally, origin, request, access, allocation.begin);
  count_in_blocks(tally, origin, request, access, allocation);
  if (tally.trace_room > 0) add_to_trace(tally, origin, request, access);
}

// Each thread that is about to make an access calls this. One of no bytes is not counted, nor any
// in a launch with no tally. Threads that come together leave together, as the program may expect.
ACCELKIT_DEVICE void count_access(const Tally* tally, const Access& access) {
  if (tally == nullptr) return;
  const Lanes present = __activemask();
  const Lanes request = agreeing(present, access.instruction) & agreeing(present, access.bytes);
  if (access.bytes > 0) count_request(*tally, request, access);
  __syncwarp(present);
}

// Here the threads all describe the one copy that their warp makes.
ACCELKIT_DEVICE void count_bulk_copy(const Tally* tally, const Access& copy) {
  if (tally == nullptr) return;
  const Lanes present = __activemask();
  if (leads(agreeing(present, copy.instruction) & agreeing(present, copy.address)) &&
      copy.bytes > 0)
    count_request(*tally, 1U << own_lane(), copy);
  __syncwarp(present);
}

}  // namespace accelkit::sanitizer
