// What the rules on memory share.
#pragma once

#include "reports/findings/rule.h"
#include "trace/memory.h"

namespace accelkit {

// One launch's or transfer's use of one allocation. The intervals are of bytes from its start; a
// launch's are whole blocks, so they may hold more than it touched.
struct Use {
  int64_t time = 0;
  const Launch* launch = nullptr;  // one of these two
  const BufferTransfer* transfer = nullptr;
  AccessCounts counts;
  std::vector<Interval> reads;
  std::vector<Interval> writes;
};

class Uses {
 public:
  static void add_needs(Needs& needs);

  // The memory must outlive this.
  explicit Uses(const MemoryUse& memory);

  // In order of time.
  [[nodiscard]] std::vector<Use> of(RegionIndex allocation) const;

  // Whether the process made no launch or call in that time whose accesses are not all known.
  [[nodiscard]] bool is_observed(uint32_t process, Interval time) const;
  [[nodiscard]] int64_t launches_in(uint32_t process, Interval time) const;

  // Whether of() has every use in the allocation's life, so that what it lacks did not happen.
  [[nodiscard]] bool are_all_known(RegionIndex allocation) const;

 private:
  [[nodiscard]] Use launch_use(const Launch& launch, RegionIndex allocation) const;

  const MemoryUse& memory_;
  std::vector<std::vector<const Launch*>> launches_;  // by allocation
  std::vector<std::vector<const BufferTransfer*>> transfers_;
  std::vector<std::vector<int64_t>> launch_times_;  // by process
  std::vector<std::vector<int64_t>> unobserved_times_;
};

// Values on stretches of an allocation's bytes that do not overlap.
template <class Value>
class ByteMap {
 public:
  struct Entry {
    Interval bytes;
    Value value;
  };

  // Takes out, and returns, what lies inside the interval.
  std::vector<Entry> take(Interval bytes) {
    std::vector<Entry> taken;
    auto next = by_end_.upper_bound(bytes.start);
    while (bytes.length() > 0 && next != by_end_.end() && next->second.bytes.start < bytes.end) {
      const auto [old, value] = next->second;
      next = by_end_.erase(next);
      taken.push_back({{std::max(old.start, bytes.start), std::min(old.end, bytes.end)}, value});
      if (old.start < bytes.start) by_end_[bytes.start] = {{old.start, bytes.start}, value};
      if (old.end > bytes.end) by_end_[old.end] = {{bytes.end, old.end}, value};
    }
    return taken;
  }

  // Returns what it replaces.
  std::vector<Entry> put(Interval bytes, const Value& value) {
    std::vector<Entry> replaced = take(bytes);
    if (bytes.length() > 0) by_end_[bytes.end] = {bytes, value};
    return replaced;
  }

 private:
  std::map<int64_t, Entry> by_end_;
};

// "allocation #3".
std::string allocation_place(const MemoryUse& memory, RegionIndex allocation);

// Drops findings too small to act on, and folds all but the costliest few into one.
std::vector<Finding> worth_telling(std::vector<Finding> findings);

}  // namespace accelkit
