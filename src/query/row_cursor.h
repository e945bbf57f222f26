#pragma once

#include "query/row_filter.h"
#include "query/table_store.h"

namespace accelkit {

// Some rows of a table, one at a time. It starts before the first.
class RowCursor {
 public:
  virtual ~RowCursor() = default;

  // Returns false after the last row.
  virtual bool next() = 0;
  virtual int64_t value(size_t column) = 0;
  virtual int64_t rowid() = 0;
};

// The rows of one chunk that pass a filter. It unpacks a few rows at a time, and only the columns
// that are asked for.
class ChunkCursor {
 public:
  // The chunk and the filter, which may be null, must outlive their use.
  void open(const Chunk& chunk, RowFilter* filter);

  bool next() { return ++position_ < selected_.size() || next_window(); }
  int64_t value(size_t column) { return window_of(column)[selected_[position_]]; }
  [[nodiscard]] int64_t rowid() const {
    return chunk_->first_rowid + window_.first + selected_[position_];
  }

 private:
  bool next_window();
  std::span<const int64_t> window_of(size_t column) {
    if (values_[column].empty()) unpack(column);
    return values_[column];
  }
  void unpack(size_t column);

  const Chunk* chunk_ = nullptr;
  RowFilter* filter_ = nullptr;
  RowRange window_;
  std::vector<Column<int64_t>> values_;  // of the window; empty until a column is unpacked
  Column<RowIndex> selected_;            // within the window
  size_t position_ = 0;
};

// The rows of those parts that pass the filter, in the order in which they are stored.
std::unique_ptr<RowCursor> scan_rows(TableStore& store, size_t use, std::vector<size_t> parts,
                                     RowFilter filter);

}  // namespace accelkit
