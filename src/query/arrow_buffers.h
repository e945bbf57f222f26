// Lays a chunk's columns out as Arrow's int64, float64 and string view arrays.
#pragma once

#include "query/packed_table.h"

namespace accelkit {

struct ArrowBuffers {
  int64_t null_count = 0;
  Column<uint8_t> validity;  // empty if nothing is NULL
  Column<int64_t> values;    // or two for each view of a text
  std::string texts;         // those too long to lie in their views, each about once
  int64_t texts_size = 0;
};

ArrowBuffers arrow_buffers(const PackedColumn& column, RowIndex rows, ColumnType type,
                           const Names& texts);

// Arrow's text must be UTF-8, so any other bytes become U+FFFD.
std::string as_utf8(std::string_view text);

}  // namespace accelkit
