#pragma once

#include <cstdint>
#include <unordered_set>

namespace accelkit {

// Hosts and ranks use the same pids and device numbers, which one file must keep apart.
class UniqueIds {
 public:
  explicit UniqueIds(int64_t first_spare) : next_spare_(first_spare) {}

  // The wanted id if it is free and fits Nsight's 24 bits, and otherwise a spare one.
  int64_t take(int64_t wanted) {
    if (wanted >= 0 && wanted < (1 << 24) && taken_.insert(wanted).second) return wanted;
    while (!taken_.insert(next_spare_).second) ++next_spare_;
    return next_spare_;
  }

 private:
  std::unordered_set<int64_t> taken_;
  int64_t next_spare_;
};

// Linux gives out none this high.
inline constexpr int64_t first_spare_pid = 5'000'000;

}  // namespace accelkit
