// SQLite makes no automatic index on a virtual table, so the inner loop of a join would scan the
// whole table for each outer row. This index takes that place.
#pragma once

#include "query/row_cursor.h"
#include "query/sort_keys.h"

namespace accelkit {

// It holds the searched columns in memory, sorted. For the columns with inequalities it also holds
// a tree of extremes, which finds the intervals around an instant without visiting the rest.
class JoinIndex {
 public:
  // Rows are sorted by the `equal` columns, and then by `order`.
  JoinIndex(std::vector<const Chunk*> chunks, std::vector<size_t> equal,
            const std::vector<size_t>& bounded, const std::vector<SortKey>& order);

  // The filter must give each `equal` column one value, or none. The index must outlive the cursor.
  [[nodiscard]] std::unique_ptr<RowCursor> find(RowFilter filter) const;

 private:
  class Cursor;

  struct SortedColumn {
    size_t column;
    Column<int64_t> values;
    std::vector<std::vector<Interval>> extremes = {};  // of each 16 values, each 256, and so on
  };
  struct Place {
    uint32_t chunk;
    RowIndex row;
  };

  [[nodiscard]] Column<int64_t> whole_column(size_t column) const;

  std::vector<const Chunk*> chunks_;
  Column<Place> places_;
  std::vector<std::pair<size_t, int64_t>>
      constants_;  // Such columns, as rank often is, need no room.
  std::vector<SortedColumn> columns_;
  size_t searchable_ = 0;  // The first columns are in order, so a binary search narrows them.
};

}  // namespace accelkit
