// What the collectors of memory accesses must do alike.
#pragma once

#include <span>

#include "capture/access_format.h"

namespace accelkit::capture {

// The power of two that cuts an allocation into at most 64 blocks, which a terminal shows in one
// row. It is no less than a cache line, and no more than the page that unified memory moves.
constexpr uint64_t block_bytes_for(uint64_t allocation_bytes) {
  uint64_t bytes = 128;
  while (bytes < (2 << 20) && bytes * 64 < allocation_bytes) bytes *= 2;
  return bytes;
}

constexpr uint64_t block_count_for(uint64_t allocation_bytes) {
  const uint64_t bytes = block_bytes_for(allocation_bytes);
  return (allocation_bytes + bytes - 1) / bytes;
}

constexpr void operator+=(AccessCounts& sum, const AccessCounts& more) {
  sum.loads += more.loads;
  sum.stores += more.stores;
  sum.atomics += more.atomics;
  sum.bytes += more.bytes;
  sum.sectors_needed += more.sectors_needed;
  sum.sectors_fetched += more.sectors_fetched;
}

// Adds one request's sectors to `counts`. It sorts the addresses, which are of `bytes` each.
void count_sectors(std::span<uint64_t> addresses, uint64_t bytes, AccessCounts& counts);

// `blocks` has an entry for each block of the allocation.
void write_blocks(const AccessBlocksRecord& record, std::span<const BlockCounts> blocks);

void write_trace(AccessTraceRecord record, std::span<const TracedAccess> accesses);

// For BufferTransferRecord::digest, and never 0. Pass each row's result on to the next row.
uint64_t digest_of(const void* data, uint64_t bytes, uint64_t earlier = 0);

}  // namespace accelkit::capture
