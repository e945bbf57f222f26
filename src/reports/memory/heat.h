#pragma once

#include <string>

#include "model/memory.h"

namespace accelkit {

// The accesses to each block of one allocation, summed over launches. Its size follows the places
// where the count changes, so a huge allocation costs little.
class Heat {
 public:
  struct Stretch {
    int64_t first;
    int64_t blocks;
    int64_t accesses;  // to each
  };

  void add(const BlockRun& run);

  // The touched blocks, in order.
  [[nodiscard]] std::vector<Stretch> stretches() const;
  [[nodiscard]] int64_t touched_bytes(const Region& allocation) const;

  // The accesses of each of so many equal parts, times their number. Empty if no block was counted.
  [[nodiscard]] std::vector<double> spread(const Region& allocation, int64_t cells) const;

  // The allocation from its start to its end, as a heat_strip().
  [[nodiscard]] std::string map(const Region& allocation) const;

 private:
  std::map<int64_t, int64_t> steps_;  // by block: its count less that of the block before
};

inline constexpr size_t heat_cells = 32;

// A bar for each value, in eighths of the greatest, and a dot for 0. A negative value is one that
// was not observed.
std::string heat_strip(std::span<const double> values);

// Of blocks `first` to `end`, less what lies beyond the allocation.
int64_t bytes_in_blocks(const Region& allocation, int64_t first, int64_t end);

}  // namespace accelkit
