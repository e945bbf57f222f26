#pragma once

#include <algorithm>
#include <numeric>

#include "model/events.h"

namespace accelkit {

// Sorts row numbers by key_of(row); equal rows keep their order. Traces are mostly in order
// already, which makes a merge sort cheap and often needless.
template <class KeyOf>
void sort_rows(Column<RowIndex>& rows, KeyOf key_of) {
  const auto before = [&](RowIndex a, RowIndex b) { return key_of(a) < key_of(b); };
  if (!std::is_sorted(rows.begin(), rows.end(), before)) {
    std::stable_sort(rows.begin(), rows.end(), before);
  }
}

// The numbers 0 to count - 1, sorted by key_of(row).
template <class KeyOf>
Column<RowIndex> sorted_rows(size_t count, KeyOf key_of) {
  Column<RowIndex> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  sort_rows(rows, key_of);
  return rows;
}

// The numbers of the rows in order of start. Rows that start together keep their order.
Column<RowIndex> rows_by_start(std::span<const int64_t> starts);

}  // namespace accelkit
