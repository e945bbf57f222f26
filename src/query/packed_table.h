// The form in which rows wait for SQLite or Arrow. Every value is a 64-bit number: an integer, the
// bits of a double, or the id of a text. NULL is no_value. The numbers are packed as events are, so
// they count against the memory budget and move to disk beyond it.
#pragma once

#include "model/packed_column.h"
#include "query/tables.h"

namespace accelkit {

// A slice's worth of a table's rows.
struct Chunk {
  RowIndex rows = 0;
  std::vector<PackedColumn> columns;
  int64_t first_rowid = 0;
};

// A column of any length that takes no room.
inline PackedColumn constant_column(int64_t value) {
  return PackedColumn(std::span<const int64_t>(&value, 1));
}

inline bool is_constant(const PackedColumn& column) {
  return column.min() > column.max() || (column.min() == column.max() && !column.has_unknown());
}

inline int64_t value_at(const PackedColumn& column, RowIndex row) {
  int64_t value = 0;
  column.unpack(row, std::span(&value, 1));
  return value;
}

inline Column<int64_t> unpacked(const Chunk& chunk, size_t column) {
  Column<int64_t> values(chunk.rows);
  chunk.columns[column].unpack(0, values);
  return values;
}

struct PackedTable {
  struct Heading {
    std::string name;
    ColumnType type;
  };

  std::vector<Heading> columns;
  std::vector<Chunk> chunks;
  Names texts;
};

// Stores the rows. A column is text if any of its cells is, or else real if any is. One with only
// NULLs is text if its unit says so.
PackedTable pack_rows(const std::vector<Heading>& columns, const RowSource& rows);

}  // namespace accelkit
