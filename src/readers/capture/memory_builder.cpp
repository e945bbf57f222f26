#include "readers/capture/memory_builder.h"

#include "base/error.h"

namespace accelkit::capture {
namespace {

// Far beyond any real launch, and low enough that a sum of a few cannot overflow.
constexpr uint64_t most_counted = uint64_t{1} << 56;
constexpr uint64_t most_blocks = 1 << 20;

[[noreturn]] void fail(std::string_view what) {
  throw Error("the capture is damaged: {}. Copy it again", what);
}

int64_t checked(uint64_t count) {
  if (count > most_counted) fail("it holds an impossible count of accesses");
  return static_cast<int64_t>(count);
}

accelkit::AccessCounts checked(const AccessCounts& counts) {
  return {checked(counts.loads), checked(counts.stores),         checked(counts.atomics),
          checked(counts.bytes), checked(counts.sectors_needed), checked(counts.sectors_fetched)};
}

}  // namespace

void MemoryBuilder::place_regions(const TraceInfo& trace) {
  for (std::vector<Region>* regions : {&memory.allocations, &memory.tensors}) {
    std::ranges::stable_sort(*regions, {}, [](const Region& region) {
      return std::pair(region.residence == Residence::module, region.allocated);
    });
  }
  for (Region& allocation : memory.allocations) {
    allocation.device = allocation.residence == Residence::host
                            ? host_device
                            : trace.devices[allocation.device].physical;
  }
  LiveRegions live(memory.allocations);
  for (Region& tensor : memory.tensors) {
    live.advance_to(tensor.allocated);
    tensor.allocation = live.find(tensor.process, tensor.address);
    if (tensor.allocation == no_region) continue;
    memory.allocations[tensor.allocation].holds_tensors = true;
    tensor.device = memory.allocations[tensor.allocation].device;
  }
}

void MemoryBuilder::add_run(const AccessBlocksRecord& record, const BlockRun& run,
                            RegionIndex index, Launch& launch) {
  if (index == no_region) return;
  Region& allocation = memory.allocations[index];
  const int64_t block_bytes = checked(record.block_bytes);
  if (allocation.block_bytes == 0) allocation.block_bytes = block_bytes;
  if (block_bytes == 0 || block_bytes != allocation.block_bytes ||
      std::cmp_greater(allocation.block_count(), most_blocks) ||
      int64_t{run.first} + run.blocks > allocation.block_count()) {
    fail("its blocks do not fit their allocation");
  }
  launch.blocks.push_back({index, run.first, run.blocks, checked(run.each.loads),
                           checked(run.each.stores), checked(run.each.atomics)});
}

void MemoryBuilder::join_launches(const TraceInfo& trace) {
  std::ranges::stable_sort(launches, {}, [](const StoredLaunch& one) { return one.launch.time; });
  LiveRegions allocations(memory.allocations);
  LiveRegions tensors(memory.tensors);
  memory.launches.reserve(launches.size());
  for (StoredLaunch& waiting : launches) {
    StoredLaunch stored = std::move(waiting);
    Launch& launch = stored.launch;
    launch.number = std::ssize(memory.launches);
    launch.device = trace.devices[stored.device].physical;
    allocations.advance_to(launch.time);
    tensors.advance_to(launch.time);
    const auto find = [&](const LiveRegions& live, uint64_t address) {
      return address == 0 ? no_region : live.find(launch.process, address);
    };
    for (const AccessSummaryRecord& summary : stored.summaries) {
      launch.touches.push_back({find(allocations, summary.allocation),
                                find(tensors, summary.tensor), checked(summary.counts)});
    }
    for (const AccessSiteRecord& site : stored.sites) {
      launch.sites.push_back(
          {find(allocations, site.allocation), site.file, site.line, checked(site.counts)});
    }
    for (const auto& [record, run] : stored.runs)
      add_run(record, run, find(allocations, record.allocation), launch);
    std::ranges::sort(launch.touches, {},
                      [](const Touch& touch) { return std::pair(touch.allocation, touch.tensor); });
    std::ranges::sort(launch.blocks, {}, [](const accelkit::BlockRun& run) {
      return std::pair(run.allocation, run.first);
    });
    memory.launches.push_back(std::move(launch));
  }
}

void MemoryBuilder::join_transfers() {
  std::ranges::stable_sort(transfers, {},
                           [](const StoredTransfer& one) { return one.record.time; });
  LiveRegions live(memory.allocations);
  for (const StoredTransfer& stored : transfers) {
    const BufferTransferRecord& record = stored.record;
    live.advance_to(record.time);
    const auto extent = [&](uint64_t address, uint64_t span) -> Extent {
      const RegionIndex index = address == 0 ? no_region : live.find(stored.process, address);
      if (index == no_region || span == 0) return {};
      const Region& allocation = memory.allocations[index];
      const auto offset = static_cast<int64_t>(address - allocation.address);
      return {index, offset, std::min(checked(span), allocation.bytes - offset)};
    };
    const BufferTransfer transfer{record.time, extent(record.source, record.source_span),
                                  extent(record.target, record.target_span), checked(record.bytes),
                                  record.digest};
    if (transfer.source.allocation != no_region || transfer.target.allocation != no_region)
      memory.transfers.push_back(transfer);
  }
}

std::shared_ptr<MemoryUse> MemoryBuilder::finish(const TraceInfo& trace) && {
  if (memory.backend.empty() && memory.tensors.empty()) return nullptr;
  place_regions(trace);
  join_launches(trace);
  join_transfers();
  // An OpenCL buffer has no address that a program could hand to MPI.
  if (memory.backend == "oclgrind") memory.opaque_calls.clear();
  memory.is_whole.resize(trace.processes.size());
  for (const auto& [process, whole] : is_whole) memory.is_whole[process] = whole;
  return std::make_shared<MemoryUse>(std::move(memory));
}

}  // namespace accelkit::capture
