// What a rank's kernels and copies did to its memory.
#pragma once

#include <map>
#include <optional>

#include "model/trace.h"

namespace accelkit {

// For Needs::memory_parts. Each of the later ones brings those that it rests on.
namespace memory_part {
inline constexpr uint32_t regions = 1;  // allocations and tensors
inline constexpr uint32_t launches = regions | 2;
inline constexpr uint32_t blocks = launches | 4;
inline constexpr uint32_t sites = launches | 8;
inline constexpr uint32_t accesses = launches | 16;
inline constexpr uint32_t transfers = regions | 32;
}  // namespace memory_part

// A position in MemoryUse::allocations or ::tensors, which is also the number that users see.
using RegionIndex = uint32_t;
inline constexpr RegionIndex no_region = no_row;

inline constexpr int64_t host_device = -1;
inline constexpr int64_t sector_bytes = 32;

enum class Residence : uint8_t {
  device,
  host,
  shared,         // the host may read and write it unseen
  module,         // a program's variables and constants
  address_range,  // stands in for allocations that are not known
};

// An allocation, or a tensor: a block that a framework's allocator handed out of one.
struct Region {
  uint64_t address = 0;
  int64_t bytes = 0;
  int64_t allocated = 0;
  int64_t released = max_time;
  uint32_t process = 0;
  int64_t device = no_value;  // a Device::physical, or host_device
  Residence residence = Residence::device;
  RegionIndex allocation = no_region;  // of a tensor
  bool holds_tensors = false;          // of an allocation
  int64_t block_bytes = 0;             // of an allocation that has BlockRuns

  [[nodiscard]] bool is_released() const { return released != max_time; }
  [[nodiscard]] int64_t block_count() const { return (bytes + block_bytes - 1) / block_bytes; }
};

// An access is one thread's, to global memory. Sectors are summed over the instructions of warps.
struct AccessCounts {
  int64_t loads = 0;
  int64_t stores = 0;
  int64_t atomics = 0;
  int64_t bytes = 0;
  int64_t sectors_needed = 0;
  int64_t sectors_fetched = 0;

  [[nodiscard]] int64_t accesses() const { return loads + stores + atomics; }
  void add(const AccessCounts& more);  // throws Error rather than overflow
};

// A launch's accesses to one tensor, or to the part of an allocation that is in no tensor.
struct Touch {
  RegionIndex allocation = no_region;  // none for accesses outside all of them
  RegionIndex tensor = no_region;
  AccessCounts counts;
};

struct SourceSite {
  RegionIndex allocation = no_region;
  NameId file = 0;
  uint32_t line = 0;
  AccessCounts counts;
};

// Neighbouring blocks of an allocation, each with these counts. An access counts in every block
// that it overlaps.
struct BlockRun {
  RegionIndex allocation = no_region;
  uint32_t first = 0;
  uint32_t blocks = 0;
  int64_t loads = 0;
  int64_t stores = 0;
  int64_t atomics = 0;

  [[nodiscard]] int64_t accesses() const { return loads + stores + atomics; }
};

enum class AccessKind : uint8_t { load, store, atomic };

struct Access {
  uint64_t address = 0;
  uint32_t bytes = 0;
  uint32_t warp = 0;
  uint32_t lane = 0;
  AccessKind kind = AccessKind::load;
};

using AccessSink = std::function<void(const Access&)>;

enum class Coverage : uint8_t {
  whole,
  partial,  // it may have made more accesses than were counted
  sampled_out,
  filtered_out,
  outside_window,
  not_instrumented,
  merged,  // its accesses are counted with another launch
};

struct Launch {
  int64_t number = 0;  // from 0 in the rank, whether observed or not
  int64_t time = 0;    // during the call that made it
  NameId kernel = 0;
  uint32_t process = 0;
  uint32_t thread = 0;
  int64_t device = no_value;  // a Device::physical
  Coverage coverage = Coverage::whole;
  std::vector<Touch> touches;  // by allocation, then tensor
  std::vector<SourceSite> sites;
  std::vector<BlockRun> blocks;  // by allocation, then first block

  // Reads the traced accesses from the source. Empty if there are none.
  std::function<void(const AccessSink&)> read_accesses;
  int64_t untraced = 0;  // accesses that the trace's limit left out

  [[nodiscard]] bool is_counted() const { return coverage <= Coverage::partial; }
  [[nodiscard]] AccessCounts total() const;
};

// From a transfer's first byte to its last.
struct Extent {
  RegionIndex allocation = no_region;  // none for the host
  int64_t offset = 0;
  int64_t bytes = 0;
};

// A copy, a fill, or a map through which the host may read the source and write the target.
struct BufferTransfer {
  int64_t time = 0;
  Extent source;
  Extent target;
  int64_t bytes = 0;    // fewer than an extent's where rows have gaps
  uint64_t digest = 0;  // of what the host sent; 0 if not known
};

struct MemoryUse {
  // Both in order of allocation, except that modules' memory comes last.
  std::vector<Region> allocations;
  std::vector<Region> tensors;
  // Both in order of time.
  std::vector<Launch> launches;
  std::vector<BufferTransfer> transfers;

  // The process and time of each call, such as MPI's, that may have read or written any of the
  // device's memory unseen. They come with the transfers.
  std::vector<std::pair<uint32_t, int64_t>> opaque_calls;

  std::string backend;  // empty if no accesses were recorded
  std::vector<std::string> kernel_filter;
  int64_t every = 1;        // one in so many launches of each kernel was observed
  int64_t trace_limit = 0;  // 0 if accesses were only counted
  int64_t device_bytes = no_value;
  // By process: it was seen to exit, and each of its launches and transfers has a record here.
  std::vector<bool> is_whole;

  // Drops the launches and transfers of other times and processes.
  void keep(Interval window, std::optional<uint32_t> process);
};

// Finds regions by address while time moves forward.
class LiveRegions {
 public:
  // The regions must outlive this.
  explicit LiveRegions(std::span<const Region> regions);

  void advance_to(int64_t time);

  [[nodiscard]] RegionIndex find(uint32_t process, uint64_t address) const;

  // The live bytes that are on that device, or on one that is not known.
  [[nodiscard]] int64_t bytes_on(uint32_t process, int64_t device) const;

  // In order of address.
  [[nodiscard]] std::vector<RegionIndex> of(uint32_t process) const;

 private:
  std::span<const Region> regions_;
  std::vector<RegionIndex> to_allocate_;  // both with the next one last
  std::vector<RegionIndex> to_release_;
  std::map<std::pair<uint32_t, uint64_t>, RegionIndex> by_address_;
  std::map<std::pair<uint32_t, int64_t>, int64_t> bytes_by_device_;
};

}  // namespace accelkit
