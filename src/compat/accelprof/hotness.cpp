// The tools hot_analysis and time_hotness_cpu both cut each allocation into slices, from its start.
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {
namespace {

constexpr int64_t slice_bytes = 2 << 20;
constexpr int64_t accesses_per_row = 1'000'000;
constexpr int block_id_bits = 20;

using Slice = std::pair<uint64_t, uint64_t>;  // A slice's first address and its end.
using SliceCounts = std::map<Slice, int64_t>;

Slice slice_at(const Region& allocation, int64_t offset) {
  const int64_t start = offset / slice_bytes * slice_bytes;
  return {allocation.address + start,
          allocation.address + std::min(start + slice_bytes, allocation.bytes)};
}

void add_slices(const Region& allocation, SliceCounts& counts) {
  for (int64_t offset = 0; offset < allocation.bytes; offset += slice_bytes)
    counts.try_emplace(slice_at(allocation, offset));
}

// Blocks are powers of two, and none is larger than a slice.
void add_counts(const MemoryUse& memory, const Launch& launch, SliceCounts& counts) {
  for (const BlockRun& run : launch.blocks) {
    const Region& allocation = memory.allocations[run.allocation];
    for (int64_t block = run.first; block < int64_t{run.first} + run.blocks; ++block)
      counts[slice_at(allocation, block * allocation.block_bytes)] += run.accesses();
  }
}

void print_slices(const SliceCounts& counts, ResultFile& file) {
  for (const auto& [slice, count] : counts)
    file.print("{} {} {}\n", slice.first, slice.second, count);
}

void print_regions(const std::vector<RegionIndex>& live, const std::vector<Region>& regions,
                   ResultFile& file) {
  file.print("\n");
  for (const RegionIndex i : live) file.print("{} {}\n", regions[i].address, regions[i].bytes);
}

// Writes a table with a column for each MiB in which a slice starts, and a row for each million
// accesses.
class HeatRows {
 public:
  HeatRows(const MemoryUse& memory, ResultFile& file) : file_(file) {
    SliceCounts slices;
    for (const Region& allocation : memory.allocations) add_slices(allocation, slices);
    for (const auto& [slice, count] : slices) row_[slice.first >> block_id_bits] = 0;
    for (const auto& [id, count] : row_) file_.print("{} ", id);
    file_.print("\n");
  }

  void add(Slice slice, int64_t count) {
    row_[slice.first >> block_id_bits] += count;
    accesses_ += count;
  }

  void end_row_at(int64_t accesses) {
    if (accesses_ < accesses) return;
    for (auto& [id, count] : row_) file_.print("{} ", std::exchange(count, 0));
    file_.print("\n");
    accesses_ = 0;
  }

 private:
  ResultFile& file_;
  std::map<uint64_t, int64_t> row_;
  int64_t accesses_ = 0;
};

}  // namespace

std::filesystem::path write_hot_analysis(const Trace& trace, const Place& place) {
  const MemoryUse& memory = memory_of(trace);
  ResultFolder folder(place.dated("hotness_" + place.app, ""));
  LiveRegions allocations(memory.allocations);
  LiveRegions tensors(memory.tensors);
  SliceCounts sums;
  for (const Launch& launch : memory.launches) {
    if (!launch.is_counted()) continue;
    allocations.advance_to(launch.time);
    tensors.advance_to(launch.time);
    const std::vector<RegionIndex> live = allocations.of(launch.process);
    SliceCounts counts;
    for (const RegionIndex index : live) add_slices(memory.allocations[index], counts);
    add_counts(memory, launch, counts);
    for (const auto& [slice, count] : counts) sums[slice] += count;

    ResultFile file(folder / fmt::format("kernel_{}.txt", launch.number));
    print_slices(counts, file);
    print_regions(live, memory.allocations, file);
    print_regions(tensors.of(launch.process), memory.tensors, file);
    file.finish();
  }
  ResultFile file(folder / "all_kernels.txt");
  print_slices(sums, file);
  file.finish();
  return folder.finish();
}

// Past the trace's limit only counts are known, so rows end between launches.
std::filesystem::path write_time_hotness(const Trace& trace, const Place& place) {
  const MemoryUse& memory = memory_of(trace);
  ResultFile file(place.folder / (place.app + ".time_hotness_cpu.log"));
  HeatRows rows(memory, file);
  LiveRegions live(memory.allocations);
  for (const Launch& launch : memory.launches) {
    live.advance_to(launch.time);
    if (launch.read_accesses && launch.untraced == 0) {
      launch.read_accesses([&](const Access& access) {
        const RegionIndex index = live.find(launch.process, access.address);
        if (index == no_region) return;
        const Region& allocation = memory.allocations[index];
        rows.add(slice_at(allocation, static_cast<int64_t>(access.address - allocation.address)),
                 1);
        rows.end_row_at(accesses_per_row);
      });
      continue;
    }
    SliceCounts counts;
    add_counts(memory, launch, counts);
    for (const auto& [slice, count] : counts) rows.add(slice, count);
    rows.end_row_at(accesses_per_row);
  }
  rows.end_row_at(1);
  return file.finish();
}

}  // namespace accelkit::accelprof
