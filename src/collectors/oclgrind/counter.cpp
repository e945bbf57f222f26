#include "collectors/oclgrind/counter.h"

#include <algorithm>

#include "capture/access_counting.h"

namespace accelkit::simulator {
namespace {

using capture::AccessKind;
using capture::warp_threads;

// 128 MB. A warp that runs longer between barriers is cut into several, whose requests have fewer
// lanes; that can hide a stride, but changes no other count.
constexpr size_t most_kept_offsets = 1 << 24;

template <class Counts>
uint64_t& count_of(Counts& counts, AccessKind kind) {
  if (kind == AccessKind::load) return counts.loads;
  return kind == AccessKind::store ? counts.stores : counts.atomics;
}

void count_requests(const Counter::SiteKey& key, Counter::Site& site) {
  const uint32_t requests = std::ranges::max(site.runs_by_lane);
  for (uint32_t request = 0; request < requests; ++request) {
    std::array<uint64_t, warp_threads> offsets;
    size_t lanes = 0;
    size_t lane_start = 0;
    for (const uint32_t runs : site.runs_by_lane) {
      if (request < runs) offsets[lanes++] = site.warp_offsets[lane_start + request];
      lane_start += runs;
    }
    capture::count_sectors({offsets.data(), lanes}, key.bytes, site.counts);
  }
  count_of(site.counts, key.kind) += site.warp_offsets.size();
  site.counts.bytes += site.warp_offsets.size() * key.bytes;
  site.warp_offsets.clear();
  site.runs_by_lane = {};
}

}  // namespace

void Counter::move_to(uint64_t work_item) {
  if (work_item < work_item_ || work_item / warp_threads != work_item_ / warp_threads) end_warp();
  work_item_ = work_item;
}

Counter::Entry& Counter::entry_for(const SiteKey& key, uint64_t buffer_bytes) {
  const auto [entry, is_new] = sites.try_emplace(key);
  Site& site = entry->second;
  if (is_new && key.base != 0) {
    site.blocks = &blocks_by_base[key.base];
    site.blocks->counts.resize(capture::block_count_for(buffer_bytes));
    site.blocks->shift = std::countr_zero(capture::block_bytes_for(buffer_bytes));
  }
  return *entry;
}

void Counter::count(const llvm::Instruction* instruction, const Buffers::Place& place,
                    uint32_t bytes, AccessKind kind) {
  const SiteKey key{instruction, place.base, bytes, kind};
  Entry*& entry =
      recent_[reinterpret_cast<uintptr_t>(instruction) / alignof(max_align_t) % recent_.size()];
  if (entry == nullptr || entry->first != key) entry = &entry_for(key, place.buffer_bytes);
  Site& site = entry->second;
  if (site.blocks != nullptr) {
    const uint64_t last = std::min(place.offset + bytes, place.buffer_bytes) - 1;
    const int shift = site.blocks->shift;
    for (uint64_t block = place.offset >> shift; block <= last >> shift; ++block)
      ++count_of(site.blocks->counts[block], kind);
  }
  if (site.warp_offsets.empty()) warp_sites_.push_back(entry);
  site.warp_offsets.push_back(place.offset);
  ++site.runs_by_lane[work_item_ % warp_threads];
  if (++kept_offsets_ == most_kept_offsets) end_warp();
}

void Counter::end_warp() {
  for (auto* entry : warp_sites_) count_requests(entry->first, entry->second);
  warp_sites_.clear();
  kept_offsets_ = 0;
}

}  // namespace accelkit::simulator
