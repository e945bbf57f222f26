// The records of what kernels and copies did to memory. Like all in format.h, they never change.
//
// An `allocation` below is the address in an AllocationRecord of the same file, and a `tensor` that
// in a TensorAllocationRecord of the same process. Each must be live at the launch's time.
#pragma once

#include "capture/format.h"

namespace accelkit::capture {

// A warp is 32 threads that are neighbours in a block, and memory reaches it in sectors.
inline constexpr uint32_t warp_threads = 32;
inline constexpr uint32_t sector_bytes = 32;

// Once in a file, before the others. It also says that the file's times are not the program's own.
struct AccessSettingRecord {  // text: the kernel filter
  static constexpr auto type = RecordType::access_setting;
  uint64_t every;        // one in so many launches of each kernel is observed; 0 for none
  uint64_t trace_limit;  // 0 if accesses are only counted
  NameId backend;
  uint32_t sees_transfers;  // 1 if every copy, fill and map has a BufferTransferRecord
};

enum class Coverage : uint32_t {
  whole = 0,
  partial = 1,  // it may have made accesses that cannot be seen, such as TMA copies
  sampled_out = 2,
  filtered_out = 3,
  outside_window = 4,
  not_instrumented = 5,
  merged = 6,  // its accesses are counted with another launch of the kernel, as in a graph
};

// One for every launch, observed or not. It is written after the records that name it, so a launch
// is whole or absent.
struct AccessLaunchRecord {
  static constexpr auto type = RecordType::access_launch;
  uint64_t id;        // unique in the file, rising in the order of execution
  int64_t time;       // during the call that launched it
  uint64_t untraced;  // accesses that were counted but that the trace, if there is one, lacks
  NameId kernel;      // may be mangled
  uint32_t device;
  int32_t tid;  // of that call
  Coverage coverage;
};

// An access is one thread's, to global memory. A request is one instruction of one warp.
struct AccessCounts {
  uint64_t loads;
  uint64_t stores;
  uint64_t atomics;
  uint64_t bytes;
  uint64_t sectors_needed;   // summed over requests: its distinct bytes, in sectors, rounded up
  uint64_t sectors_fetched;  // summed over requests: the sectors that its bytes lie in
};

// What a launch did to one tensor, or to the part of an allocation that is in no tensor. An access
// is in one summary, that of its first byte.
struct AccessSummaryRecord {
  static constexpr auto type = RecordType::access_summary;
  uint64_t launch;
  uint64_t allocation;  // 0 for accesses outside all of them
  uint64_t tensor;      // 0 for none
  AccessCounts counts;
};

// The same accesses again, by allocation and place in the source. Only where that is known.
struct AccessSiteRecord {
  static constexpr auto type = RecordType::access_site;
  uint64_t launch;
  uint64_t allocation;
  NameId file;
  uint32_t line;
  AccessCounts counts;
};

// An access counts in every block that it overlaps.
struct BlockCounts {
  uint64_t loads;
  uint64_t stores;
  uint64_t atomics;

  bool operator==(const BlockCounts&) const = default;
};

struct BlockRun {
  uint32_t first;
  uint32_t blocks;
  BlockCounts each;
};

// Where in an allocation the accesses fell. Blocks count from its start, and those in no run were
// not touched. A launch may have several of these for one allocation.
struct AccessBlocksRecord {  // text: BlockRuns
  static constexpr auto type = RecordType::access_blocks;
  uint64_t launch;
  uint64_t allocation;
  uint64_t block_bytes;
};

enum class AccessKind : uint32_t { load = 1, store = 2, atomic = 3 };

struct TracedAccess {
  uint64_t address;
  uint32_t warp;  // counted across the launch, modulo 2^32
  uint32_t bytes : 24;
  uint32_t lane : 6;
  AccessKind kind : 2;
};

struct AccessTraceRecord {  // text: TracedAccesses
  static constexpr auto type = RecordType::access_trace;
  uint64_t launch;
  uint64_t first;  // puts a launch's records in order
};

// Which memory a copy, fill or map reads and writes. A span reaches from the first byte to the
// last, so it exceeds `bytes` where rows have gaps. A map has a source if the host may read through
// it, and a target if the host may write.
struct BufferTransferRecord {
  static constexpr auto type = RecordType::buffer_transfer;
  int64_t time;
  uint64_t source;  // any address inside an allocation; 0 for the host, or none
  uint64_t source_span;
  uint64_t target;
  uint64_t target_span;
  uint64_t bytes;
  uint64_t digest;  // of the bytes that the host sends; 0 if not known
  Transfer kind;
  uint32_t reserved;
};

// A block that a framework's allocator hands out of a larger allocation.
struct TensorAllocationRecord {
  static constexpr auto type = RecordType::tensor_allocation;
  int64_t time;
  uint64_t address;
  uint64_t bytes;
  int32_t device;  // as the framework counts; negative for the host
  uint32_t reserved;
};

struct TensorReleaseRecord {
  static constexpr auto type = RecordType::tensor_release;
  int64_t time;
  uint64_t address;
};

// The key of a PropertyRecord with a device's size, in decimal bytes.
inline constexpr const char* device_memory_property = "device memory";

}  // namespace accelkit::capture
