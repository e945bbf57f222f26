#include "reports/memory/uses.h"

#include "reports/memory/heat.h"

namespace accelkit {
namespace {

int64_t count_in(const std::vector<int64_t>& times, Interval time) {
  return std::ranges::upper_bound(times, time.end) - std::ranges::lower_bound(times, time.start);
}

Use transfer_use(const BufferTransfer& transfer, RegionIndex allocation) {
  Use use{.time = transfer.time, .transfer = &transfer};
  const auto add = [&](const Extent& extent, std::vector<Interval>& list) {
    if (extent.allocation == allocation)
      list.push_back({extent.offset, extent.offset + extent.bytes});
  };
  add(transfer.source, use.reads);
  add(transfer.target, use.writes);
  return use;
}

}  // namespace

void Uses::add_needs(Needs& needs) {
  needs.memory_parts |= memory_part::blocks | memory_part::transfers;
}

Uses::Uses(const MemoryUse& memory)
    : memory_(memory),
      launches_(memory.allocations.size()),
      transfers_(memory.allocations.size()),
      launch_times_(memory.is_whole.size()),
      unobserved_times_(memory.is_whole.size()) {
  const auto add = [](auto& lists, RegionIndex allocation, const auto* user) {
    if (allocation == no_region) return;
    if (lists[allocation].empty() || lists[allocation].back() != user)
      lists[allocation].push_back(user);
  };
  for (const Launch& launch : memory.launches) {
    launch_times_[launch.process].push_back(launch.time);
    if (launch.coverage != Coverage::whole)
      unobserved_times_[launch.process].push_back(launch.time);
    for (const Touch& touch : launch.touches) add(launches_, touch.allocation, &launch);
  }
  for (const auto& [process, time] : memory.opaque_calls)
    unobserved_times_[process].push_back(time);
  for (std::vector<int64_t>& times : unobserved_times_) std::ranges::sort(times);
  for (const BufferTransfer& transfer : memory.transfers) {
    add(transfers_, transfer.source.allocation, &transfer);
    add(transfers_, transfer.target.allocation, &transfer);
  }
}

Use Uses::launch_use(const Launch& launch, RegionIndex allocation) const {
  const Region& region = memory_.allocations[allocation];
  Use use{.time = launch.time, .launch = &launch};
  for (const Touch& touch :
       std::ranges::equal_range(launch.touches, allocation, {}, &Touch::allocation)) {
    use.counts.add(touch.counts);
  }
  const auto runs = std::ranges::equal_range(launch.blocks, allocation, {}, &BlockRun::allocation);
  for (const BlockRun& run : runs) {
    const Interval bytes{bytes_in_blocks(region, 0, run.first),
                         bytes_in_blocks(region, 0, int64_t{run.first} + run.blocks)};
    if (run.loads + run.atomics > 0) use.reads.push_back(bytes);
    if (run.stores + run.atomics > 0) use.writes.push_back(bytes);
  }
  if (runs.empty()) use.reads = use.writes = {{0, region.bytes}};
  return use;
}

std::vector<Use> Uses::of(RegionIndex allocation) const {
  std::vector<Use> uses;
  for (const BufferTransfer* transfer : transfers_[allocation])
    uses.push_back(transfer_use(*transfer, allocation));
  for (const Launch* launch : launches_[allocation])
    uses.push_back(launch_use(*launch, allocation));
  std::ranges::stable_sort(uses, {}, &Use::time);
  return uses;
}

bool Uses::is_observed(uint32_t process, Interval time) const {
  return count_in(unobserved_times_[process], time) == 0;
}

int64_t Uses::launches_in(uint32_t process, Interval time) const {
  return count_in(launch_times_[process], time);
}

bool Uses::are_all_known(RegionIndex allocation) const {
  const Region& region = memory_.allocations[allocation];
  return region.residence == Residence::device && memory_.is_whole[region.process] &&
         is_observed(region.process, {region.allocated, region.released});
}

}  // namespace accelkit
