#include "readers/events/allocation_log.h"

#include <map>

namespace accelkit {
namespace {

using Change = AllocationLog::Change;

// This limit is far above any device's memory, and low enough that sums cannot overflow.
constexpr int64_t most_bytes = int64_t{1} << 46;

// Turns allocations and releases, which it takes in order of time, into blocks with lifetimes.
class BlockTracker {
 public:
  BlockTracker(Interval recording, AllocationLog::Visitor visit)
      : recording_(recording), visit_(std::move(visit)) {}

  void add(const Change& change) {
    const bool has_total = change.total != no_value && change.bytes != no_value;
    if (has_total && !unrecorded_.contains(change.device)) {
      const int64_t before = change.total + (change.allocates ? -change.bytes : change.bytes);
      set_unrecorded(change.device, recording_.start, before - recorded_[change.device]);
    }
    if (change.allocates) {
      live_.emplace(key_of(change), &change);
      count(change, 1);
    } else if (!release(change) && !has_total && change.bytes > 0) {
      visit_({{recording_.start, change.time}, change.bytes, change.device});
    }
    if (has_total)
      set_unrecorded(change.device, change.time, change.total - recorded_[change.device]);
  }

  void finish() {
    for (const auto& [key, block] : live_)
      visit_({{block->time, recording_.end}, block->bytes, block->device, false});
    for (const auto& [device, unrecorded] : unrecorded_) {
      for (const auto [since, bytes] : unrecorded.increases)
        visit_({{since, recording_.end}, bytes, device, false});
    }
  }

 private:
  // Addresses are unique across devices, and a release may not know its device.
  using Key = std::pair<int64_t, int64_t>;
  struct Increase {
    int64_t since;
    int64_t bytes;
  };
  // The memory that a device's total holds beyond the recorded blocks. A decrease releases the
  // latest increases first.
  struct Unrecorded {
    std::vector<Increase> increases;  // in order of time
    int64_t bytes = 0;
  };

  static Key key_of(const Change& change) {
    return change.address == no_value ? Key(change.bytes, change.device)
                                      : Key(change.address, no_value);
  }

  void count(const Change& block, int sign) {
    int64_t& bytes = recorded_[block.device];
    if (block.bytes != no_value)
      bytes = std::clamp(bytes + sign * block.bytes, -max_time, max_time);
  }

  bool release(const Change& change) {
    auto entry = live_.upper_bound(key_of(change));
    if (entry == live_.begin() || (--entry)->first != key_of(change)) return false;
    const Change& block = *entry->second;
    visit_({{block.time, change.time}, block.bytes, block.device});
    count(block, -1);
    live_.erase(entry);
    return true;
  }

  void set_unrecorded(int64_t device, int64_t time, int64_t bytes) {
    Unrecorded& unrecorded = unrecorded_[device];
    bytes = std::max<int64_t>(bytes, 0);
    if (bytes > unrecorded.bytes) unrecorded.increases.push_back({time, bytes - unrecorded.bytes});
    for (int64_t excess = unrecorded.bytes - bytes; excess > 0;) {
      Increase& latest = unrecorded.increases.back();
      const int64_t part = std::min(latest.bytes, excess);
      if (time > latest.since) visit_({{latest.since, time}, part, device});
      excess -= part;
      latest.bytes -= part;
      if (latest.bytes == 0) unrecorded.increases.pop_back();
    }
    unrecorded.bytes = bytes;
  }

  Interval recording_;
  AllocationLog::Visitor visit_;
  std::multimap<Key, const Change*> live_;
  std::map<int64_t, int64_t> recorded_;  // the bytes of the live blocks, by device
  std::map<int64_t, Unrecorded> unrecorded_;
};

}  // namespace

void AllocationLog::add(const Change& change) {
  const auto size_or_none = [](int64_t bytes) {
    return bytes >= 0 && bytes < most_bytes ? bytes : no_value;
  };
  changes_.push_back(change);
  changes_.back().bytes = size_or_none(change.bytes);
  changes_.back().total = size_or_none(change.total);
}

void AllocationLog::for_each_block(Interval recording, const Visitor& visit) {
  std::ranges::stable_sort(changes_, {}, &Change::time);
  BlockTracker tracker(recording, [&](const Block& block) {
    if (!hosts_.contains(block.device)) visit(block);
  });
  for (const Change& change : changes_) tracker.add(change);
  tracker.finish();
}

}  // namespace accelkit
