#pragma once

#include "model/memory.h"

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

}  // namespace accelkit
