#include "collectors/oclgrind/counter.h"

#include <algorithm>

#include "capture/access_counting.h"
#include "collectors/oclgrind/caches.h"

namespace accelkit::simulator {
namespace {

using capture::AccessKind;
using capture::warp_threads;

// 128 MB. A warp that runs longer between barriers is cut into several, whose requests have fewer
// lanes; that can hide a stride, but changes no other count.
constexpr size_t most_kept_runs = 1 << 23;

template <class Counts>
uint64_t& count_of(Counts& counts, AccessKind kind) {
  if (kind == AccessKind::load) return counts.loads;
  return kind == AccessKind::store ? counts.stores : counts.atomics;
}

// Whether each work-item ran once in each of the first one's iterations. Then no sorting is needed.
bool is_in_step(std::span<const Counter::Run> runs, size_t period) {
  const auto first = runs.first(period);
  return std::ranges::adjacent_find(first, {}, &Counter::Run::iteration) == first.end() &&
         std::ranges::equal(runs.subspan(period), runs.first(runs.size() - period), {},
                            &Counter::Run::iteration, &Counter::Run::iteration);
}

void count_requests(Counter::Site& site, uint32_t bytes, std::vector<uint64_t>& request) {
  std::vector<Counter::Run>& runs = site.warp_runs;
  const auto end_request = [&] {
    capture::count_sectors(request, bytes, site.counts);
    request.clear();
  };
  if (const size_t period = site.first_work_items_runs; is_in_step(runs, period)) {
    for (size_t first = 0; first < period; ++first) {
      for (size_t i = first; i < runs.size(); i += period) request.push_back(runs[i].offset);
      end_request();
    }
    return;
  }
  std::ranges::sort(runs, {}, &Counter::Run::iteration);
  for (size_t i = 0; i < runs.size(); ++i) {
    request.push_back(runs[i].offset);
    if (i + 1 == runs.size() || runs[i + 1].iteration != runs[i].iteration) end_request();
  }
}

}  // namespace

void Counter::move_to(uint64_t work_item) {
  if (work_item < work_item_ || work_item / warp_threads != work_item_ / warp_threads) end_warp();
  work_item_ = work_item;
}

Counter::Entry& Counter::entry_for(const SiteKey& key, uint64_t buffer_bytes) {
  const auto [entry, is_new] = sites.try_emplace(key);
  Site& site = entry->second;
  if (is_new) site.has_sectors = !has_own_cache(key.instruction, key.kind == AccessKind::load);
  if (is_new && key.base != 0) {
    site.blocks = &blocks_by_base[key.base];
    site.blocks->counts.resize(capture::block_count_for(buffer_bytes));
    site.blocks->shift = std::countr_zero(capture::block_bytes_for(buffer_bytes));
  }
  return *entry;
}

void Counter::count(const llvm::Instruction* instruction, uint64_t iteration,
                    const Buffers::Place& place, uint32_t bytes, AccessKind kind) {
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
  ++count_of(site.counts, kind);
  site.counts.bytes += bytes;
  if (!site.has_sectors) return;
  if (site.warp_runs.empty()) {
    warp_sites_.push_back(entry);
    site.first_work_item = work_item_;
    site.first_work_items_runs = 0;
  }
  site.warp_runs.push_back({iteration, place.offset});
  if (site.first_work_item == work_item_) ++site.first_work_items_runs;
  if (++kept_runs_ == most_kept_runs) end_warp();
}

void Counter::end_warp() {
  for (auto* entry : warp_sites_) {
    count_requests(entry->second, entry->first.bytes, request_);
    entry->second.warp_runs.clear();
  }
  warp_sites_.clear();
  kept_runs_ = 0;
}

}  // namespace accelkit::simulator
