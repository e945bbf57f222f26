#include "model/memory.h"

#include <numeric>

#include "base/statistics.h"

namespace accelkit {
namespace {

std::vector<RegionIndex> latest_first(std::span<const Region> regions, int64_t Region::* time) {
  std::vector<RegionIndex> order(regions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](RegionIndex i) { return std::pair(regions[i].*time, i); });
  return order;
}

}  // namespace

void AccessCounts::add(const AccessCounts& more) {
  int64_t all = accesses();  // which must fit too
  accumulate(all, more.accesses());
  loads += more.loads;
  stores += more.stores;
  atomics += more.atomics;
  accumulate(bytes, more.bytes);
  accumulate(sectors_needed, more.sectors_needed);
  accumulate(sectors_fetched, more.sectors_fetched);
}

AccessCounts Launch::total() const {
  AccessCounts sum;
  for (const Touch& touch : touches) sum.add(touch.counts);
  return sum;
}

void MemoryUse::keep(Interval window, std::optional<uint32_t> process) {
  const auto is_outside = [&](int64_t time, uint32_t owner) {
    return time < window.start || time >= window.end || owner != process.value_or(owner);
  };
  std::erase_if(launches,
                [&](const Launch& launch) { return is_outside(launch.time, launch.process); });
  std::erase_if(transfers, [&](const BufferTransfer& transfer) {
    const RegionIndex either = std::min(transfer.source.allocation, transfer.target.allocation);
    return is_outside(transfer.time, allocations[either].process);
  });
  is_whole.assign(is_whole.size(), false);
}

LiveRegions::LiveRegions(std::span<const Region> regions)
    : regions_(regions),
      to_allocate_(latest_first(regions, &Region::allocated)),
      to_release_(latest_first(regions, &Region::released)) {}

void LiveRegions::advance_to(int64_t time) {
  for (; !to_allocate_.empty() && regions_[to_allocate_.back()].allocated <= time;
       to_allocate_.pop_back()) {
    const Region& region = regions_[to_allocate_.back()];
    by_address_[{region.process, region.address}] = to_allocate_.back();
    accumulate(bytes_by_device_[{region.process, region.device}], region.bytes);
  }
  for (; !to_release_.empty() && regions_[to_release_.back()].released < time;
       to_release_.pop_back()) {
    const Region& region = regions_[to_release_.back()];
    const auto entry = by_address_.find({region.process, region.address});
    if (entry != by_address_.end() && entry->second == to_release_.back()) by_address_.erase(entry);
    bytes_by_device_[{region.process, region.device}] -= region.bytes;
  }
}

RegionIndex LiveRegions::find(uint32_t process, uint64_t address) const {
  const auto after = by_address_.upper_bound({process, address});
  if (after == by_address_.begin()) return no_region;
  const RegionIndex index = std::prev(after)->second;
  const Region& region = regions_[index];
  const bool holds =
      region.process == process && address - region.address < static_cast<uint64_t>(region.bytes);
  return holds ? index : no_region;
}

int64_t LiveRegions::bytes_on(uint32_t process, int64_t device) const {
  int64_t sum = 0;
  for (auto entry = bytes_by_device_.lower_bound({process, no_value});
       entry != bytes_by_device_.end() && entry->first.first == process; ++entry) {
    const int64_t place = entry->first.second;
    if (place != host_device && (place == device || place == no_value || device == no_value))
      accumulate(sum, entry->second);
  }
  return sum;
}

std::vector<RegionIndex> LiveRegions::of(uint32_t process) const {
  std::vector<RegionIndex> live;
  for (auto entry = by_address_.lower_bound({process, 0});
       entry != by_address_.end() && entry->first.first == process; ++entry) {
    live.push_back(entry->second);
  }
  return live;
}

}  // namespace accelkit
