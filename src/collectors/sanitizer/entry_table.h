// Finds a key's entry, on the device. The tests run this on the CPU, with CUDA's functions
// imitated.
#pragma once

#include "collectors/sanitizer/tally.h"

// Static, since nvcc keeps a copy of every other function in a patch.
#define ACCELKIT_DEVICE static __device__ __forceinline__

namespace accelkit::sanitizer {

// A slot is one of these, or an entry's index plus one.
inline constexpr uint32_t empty_slot = 0;
inline constexpr uint32_t claimed_slot = ~0U;

// A claim lasts microseconds. The limit, of some seconds, is there so that nothing can hang a
// kernel.
inline constexpr uint32_t wait_nanoseconds = 200;
inline constexpr uint32_t most_waits = 1 << 24;

ACCELKIT_DEVICE uint64_t add(uint64_t& counter, uint64_t amount) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(&counter), amount);
}

// Bypasses the first-level cache, which does not see other multiprocessors' writes.
template <class Number>
ACCELKIT_DEVICE Number fresh(const Number& number) {
  return *static_cast<const volatile Number*>(&number);
}

ACCELKIT_DEVICE uint32_t hash_of(const Key& key) {
  constexpr uint64_t odd = 0x9e37'79b9'7f4a'7c15;  // 2^64 over the golden ratio
  uint64_t hash = (uint64_t{key.origin.submission} << 32 | key.origin.grid) * odd;
  hash = (hash ^ hash >> 32 ^ key.allocation) * odd;
  hash = (hash ^ hash >> 32 ^ key.tensor) * odd;
  return (hash ^ hash >> 32 ^ key.place) * odd >> 32;
}

ACCELKIT_DEVICE bool has_key(const Entry& entry, const Key& key) {
  const Key& stored = entry.key;
  return fresh(stored.place) == key.place && fresh(stored.tensor) == key.tensor &&
         fresh(stored.allocation) == key.allocation &&
         fresh(stored.block_shift) == key.block_shift &&
         fresh(stored.origin.submission) == key.origin.submission &&
         fresh(stored.origin.grid) == key.origin.grid;
}

// Ends this thread's claim on the slot. Null if there is no room.
ACCELKIT_DEVICE Entry* make_entry(const Tally& tally, uint32_t* slot, const Key& key,
                                  uint64_t instruction) {
  const uint64_t index = add(tally.totals->entries, 1);
  const bool fits = index < tally.entry_room;
  if (fits) tally.entries[index] = {key, instruction, {}};
  __threadfence();
  atomicExch(slot, fits ? static_cast<uint32_t>(index) + 1 : empty_slot);
  return fits ? &tally.entries[index] : nullptr;
}

// Null, and counted as lost, if the entry is new and there is no room.
ACCELKIT_DEVICE Entry* entry_for(const Tally& tally, const Key& key, uint64_t instruction) {
  Entry* found = nullptr;
  uint32_t position = hash_of(key);
  for (uint32_t waits = 0; found == nullptr && waits < most_waits;) {
    uint32_t* slot = &tally.slots[position & (2 * tally.entry_room - 1)];
    uint32_t state = fresh(*slot);
    if (state == empty_slot) {
      if (fresh(tally.totals->entries) > tally.entry_room) break;
      state = atomicCAS(slot, empty_slot, claimed_slot);
    }
    if (state == empty_slot) {
      found = make_entry(tally, slot, key, instruction);
    } else if (state == claimed_slot) {
      __nanosleep(wait_nanoseconds);
      ++waits;
    } else if (has_key(tally.entries[state - 1], key)) {
      found = &tally.entries[state - 1];
    } else {
      ++position;
    }
  }
  if (found == nullptr) add(tally.totals->lost_requests, 1);
  return found;
}

}  // namespace accelkit::sanitizer
