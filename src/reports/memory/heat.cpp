#include "reports/memory/heat.h"

#include <cmath>

#include "base/statistics.h"

namespace accelkit {

void Heat::add(const BlockRun& run) {
  accumulate(steps_[run.first], run.accesses());
  accumulate(steps_[int64_t{run.first} + run.blocks], -run.accesses());
}

std::vector<Heat::Stretch> Heat::stretches() const {
  std::vector<Stretch> all;
  int64_t first = 0;
  int64_t accesses = 0;
  for (const auto& [block, step] : steps_) {
    if (step == 0) continue;
    if (accesses > 0) all.push_back({first, block - first, accesses});
    first = block;
    accumulate(accesses, step);
  }
  return all;
}

int64_t Heat::touched_bytes(const Region& allocation) const {
  int64_t bytes = 0;
  for (const Stretch& stretch : stretches())
    bytes += bytes_in_blocks(allocation, stretch.first, stretch.first + stretch.blocks);
  return bytes;
}

std::vector<double> Heat::spread(const Region& allocation, int64_t cells) const {
  if (steps_.empty()) return {};
  const int64_t blocks = allocation.block_count();
  std::vector<double> heat(cells);
  // In units that a block has `cells` of, and a cell `blocks` of.
  for (const Stretch& stretch : stretches()) {
    const int64_t start = stretch.first * cells;
    const int64_t end = (stretch.first + stretch.blocks) * cells;
    for (int64_t cell = start / blocks; cell * blocks < end; ++cell) {
      const int64_t overlap = std::min(end, (cell + 1) * blocks) - std::max(start, cell * blocks);
      heat[cell] += static_cast<double>(overlap) * static_cast<double>(stretch.accesses);
    }
  }
  return heat;
}

std::string Heat::map(const Region& allocation) const {
  return heat_strip(spread(allocation, heat_cells));
}

std::string heat_strip(std::span<const double> values) {
  constexpr std::array bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double greatest = values.empty() ? 0 : std::ranges::max(values);
  std::string strip;
  for (const double value : values) {
    const auto eighths = value > 0 ? static_cast<size_t>(std::ceil(value / greatest * 8)) : 0;
    strip += value < 0 ? "?" : bars[eighths];
  }
  return strip;
}

int64_t bytes_in_blocks(const Region& allocation, int64_t first, int64_t end) {
  return std::min(end * allocation.block_bytes, allocation.bytes) -
         std::min(first * allocation.block_bytes, allocation.bytes);
}

}  // namespace accelkit
