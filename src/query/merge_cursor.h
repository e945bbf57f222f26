#pragma once

#include "query/row_cursor.h"
#include "query/sort_keys.h"

namespace accelkit {

// The rows that pass the filter, in the order of the keys. This is an external merge sort: the
// chunks are sorted on all cores and packed again, so they stay within the memory budget.
std::unique_ptr<RowCursor> sorted_rows(const TableStore& store,
                                       std::span<const Chunk* const> chunks,
                                       const RowFilter& filter, std::vector<SortKey> keys);

}  // namespace accelkit
