#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "model/events.h"

namespace accelkit {

// Rows in groups, which are numbered from 0 in order of first sight.
struct Grouping {
  Column<uint32_t> group_of;
  std::vector<RowIndex> first_row;

  [[nodiscard]] size_t count() const { return first_row.size(); }
};

template <class... Numbers>
std::array<int64_t, sizeof...(Numbers)> group_key(Numbers... numbers) {
  return {static_cast<int64_t>(numbers)...};
}

// Groups the rows 0 to rows - 1 by key_of(row), which returns a group_key().
template <class KeyOf>
Grouping group_rows(size_t rows, KeyOf key_of) {
  using Key = decltype(key_of(RowIndex{}));
  const auto hash = [](const Key& key) {
    uint64_t mixed = 0;
    for (const int64_t part : key)
      mixed = (mixed ^ static_cast<uint64_t>(part)) * 0x9e3779b97f4a7c15;
    return mixed;
  };
  std::unordered_map<Key, uint32_t, decltype(hash)> known;
  Grouping grouping{Column<uint32_t>(rows), {}};
  for (RowIndex row = 0; row < rows; ++row) {
    const auto [entry, is_new] = known.try_emplace(key_of(row), grouping.count());
    if (is_new) grouping.first_row.push_back(row);
    grouping.group_of[row] = entry->second;
  }
  return grouping;
}

}  // namespace accelkit
