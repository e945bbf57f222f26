// What the host and the patches share in the device's memory.
#pragma once

#include <cstdint>

#include "capture/access_format.h"

namespace accelkit::sanitizer {

struct Buffer {
  uint64_t begin;
  uint64_t end;
  uint64_t block_shift;  // an allocation's blocks have 2^this bytes
};

// In order of address, and with no overlaps.
struct Buffers {
  const Buffer* items;
  uint32_t count;
};

// A submission is a launch of one kernel or of a graph. A graph's kernels differ in `grid`.
struct Origin {
  uint32_t submission;
  uint32_t grid;

  auto operator<=>(const Origin&) const = default;
};

// Each access is counted in one entry for a site, and in one for each block that it overlaps.
struct Key {
  Origin origin;
  uint64_t allocation;
  uint64_t block_shift;  // 0 for a site
  uint64_t tensor;       // 0 for a block
  uint64_t place;        // the block's number, or the site's instruction if those are kept apart

  auto operator<=>(const Key&) const = default;
};

struct Entry {
  Key key;
  uint64_t first_instruction;
  capture::AccessCounts counts;  // a block has only loads, stores and atomics
};

struct TraceItem {
  Origin origin;
  capture::TracedAccess access;
};

// These start at zero, and go on rising when there is no more room.
struct Totals {
  uint64_t entries;
  uint64_t trace_items;
  uint64_t lost_requests;
};

// What the patches are given. Its entries are a hash table that is filled from the front, so that
// the host copies back only what was used, however many buffers the program has.
struct Tally {
  uint32_t submission;
  bool is_graph;
  bool keeps_instructions_apart;
  Buffers allocations;
  Buffers tensors;
  Totals* totals;
  uint32_t* slots;  // twice as many as `entry_room`, and zero at first
  Entry* entries;
  uint32_t entry_room;  // a power of two
  TraceItem* trace;
  uint64_t trace_room;
};

}  // namespace accelkit::sanitizer
