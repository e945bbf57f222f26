#include "readers/events/allocation_log.h"

#include <map>

namespace accelkit {
namespace {

using Change = AllocationLog::Change;

// Far above any device's memory, and low enough that sums cannot overflow.
constexpr int64_t most_bytes = int64_t{1} << 46;

// Takes changes in order of time.
class Ledger {
 public:
  Ledger(Interval recording, AllocationLog::Visitor visit)
      : recording_(recording), visit_(std::move(visit)) {}

  void add(const Change& change) {
    const bool has_total = change.total != no_value && change.bytes != no_value;
    if (has_total && !rests_.contains(change.device)) {
      const int64_t before = change.total + (change.allocates ? -change.bytes : change.bytes);
      set_rest(change.device, recording_.start, before - recorded_[change.device]);
    }
    if (change.allocates) {
      live_.emplace(key_of(change), &change);
      count(change, 1);
    } else if (!release(change) && !has_total && change.bytes > 0) {
      visit_({{recording_.start, change.time}, change.bytes, change.device});
    }
    if (has_total) set_rest(change.device, change.time, change.total - recorded_[change.device]);
  }

  void finish() {
    for (const auto& [key, block] : live_)
      visit_({{block->time, recording_.end}, block->bytes, block->device, false});
    for (const auto& [device, rest] : rests_) {
      for (const auto [since, bytes] : rest.layers)
        visit_({{since, recording_.end}, bytes, device, false});
    }
  }

 private:
  // Addresses are unique across devices, and a release may not know its device.
  using Key = std::pair<int64_t, int64_t>;
  struct Layer {
    int64_t since;
    int64_t bytes;
  };
  // What a device's total holds beyond the recorded blocks.
  struct Rest {
    std::vector<Layer> layers;  // the latest last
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

  void set_rest(int64_t device, int64_t time, int64_t bytes) {
    Rest& rest = rests_[device];
    bytes = std::max<int64_t>(bytes, 0);
    if (bytes > rest.bytes) rest.layers.push_back({time, bytes - rest.bytes});
    for (int64_t excess = rest.bytes - bytes; excess > 0;) {
      Layer& top = rest.layers.back();
      const int64_t part = std::min(top.bytes, excess);
      if (time > top.since) visit_({{top.since, time}, part, device});
      excess -= part;
      top.bytes -= part;
      if (top.bytes == 0) rest.layers.pop_back();
    }
    rest.bytes = bytes;
  }

  Interval recording_;
  AllocationLog::Visitor visit_;
  std::multimap<Key, const Change*> live_;
  std::map<int64_t, int64_t> recorded_;  // the bytes of the live blocks, by device
  std::map<int64_t, Rest> rests_;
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
  Ledger ledger(recording, [&](const Block& block) {
    if (!hosts_.contains(block.device)) visit(block);
  });
  for (const Change& change : changes_) ledger.add(change);
  ledger.finish();
}

}  // namespace accelkit
