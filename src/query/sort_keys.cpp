#include "query/sort_keys.h"

#include <bit>
#include <numeric>

namespace accelkit {

// This is a radix sort, which takes one pass for the few names or streams of a usual trace.
void sort_rows_by(const SortKey& key, std::span<const int64_t> values, Column<RowIndex>& rows) {
  Column<int64_t> keys(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) keys[i] = key.of(values[rows[i]]);
  if (std::ranges::is_sorted(keys)) return;
  const auto [least, greatest] = std::ranges::minmax(keys);
  const auto distance = [least = least](int64_t value) {
    return static_cast<uint64_t>(value) - static_cast<uint64_t>(least);
  };
  const auto bits = static_cast<int>(std::bit_width(distance(greatest)));

  constexpr int digit_bits = 11;
  constexpr size_t digits = size_t{1} << digit_bits;
  Column<int64_t> sorted_keys(bits > digit_bits ? rows.size() : 0);
  Column<RowIndex> sorted_rows(rows.size());
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit_of = [&](int64_t value) { return (distance(value) >> shift) % digits; };
    std::array<RowIndex, digits> places{};
    for (const int64_t value : keys) ++places[digit_of(value)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), RowIndex{0});
    for (size_t i = 0; i < rows.size(); ++i) {
      const RowIndex place = places[digit_of(keys[i])]++;
      sorted_rows[place] = rows[i];
      if (!sorted_keys.empty()) sorted_keys[place] = keys[i];
    }
    rows.swap(sorted_rows);
    keys.swap(sorted_keys);
  }
}

}  // namespace accelkit
