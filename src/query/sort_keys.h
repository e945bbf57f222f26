#pragma once

#include "query/packed_table.h"

namespace accelkit {

// A term of ORDER BY or GROUP BY.
struct SortKey {
  size_t column = 0;
  bool is_descending = false;
  std::span<const int64_t> text_order = {};  // of the texts' ids, if the column holds texts

  // A number that ascends in SQLite's order, in which NULL is least.
  [[nodiscard]] int64_t of(int64_t value) const {
    if (!text_order.empty() && value != no_value) value = text_order[value];
    return is_descending ? ~value : value;
  }
};

// Sorts rows by the key of `values[row]`. The sort is stable, so sorting by each key from the last
// to the first sorts by all.
void sort_rows_by(const SortKey& key, std::span<const int64_t> values, Column<RowIndex>& rows);

}  // namespace accelkit
