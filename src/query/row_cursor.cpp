#include "query/row_cursor.h"

#include <numeric>

namespace accelkit {
namespace {

// A merge has a window open in every chunk, so windows are small.
constexpr RowIndex window_rows = 512;

class ScanCursor final : public RowCursor {
 public:
  ScanCursor(TableStore& store, size_t use, std::vector<size_t> parts, RowFilter filter)
      : store_(store), use_(use), parts_(std::move(parts)), filter_(std::move(filter)) {}

  bool next() override {
    while (!rows_.next()) {
      if (!open_next_chunk()) return false;
    }
    return true;
  }
  int64_t value(size_t column) override { return rows_.value(column); }
  int64_t rowid() override { return rows_.rowid(); }

 private:
  bool open_next_chunk() {
    for (;;) {
      while (!chunks_left_.empty()) {
        const Chunk& chunk = chunks_left_.front();
        chunks_left_ = chunks_left_.subspan(1);
        if (!filter_.may_match(chunk)) continue;
        rows_.open(chunk, &filter_);
        return true;
      }
      if (next_part_ == parts_.size()) return false;
      // Each load doubles the ranks that were read, so LIMIT reads few and a full scan reads many
      // side by side.
      if (next_part_ == loaded_parts_) {
        loaded_parts_ = std::min(parts_.size(), 2 * loaded_parts_ + worker_count());
        store_.load(std::span(parts_).first(loaded_parts_));
      }
      chunks_left_ = store_.chunks(use_, parts_[next_part_++]);
    }
  }

  TableStore& store_;
  size_t use_;
  std::vector<size_t> parts_;
  RowFilter filter_;
  size_t next_part_ = 0;
  size_t loaded_parts_ = 0;
  std::span<const Chunk> chunks_left_;
  ChunkCursor rows_;
};

}  // namespace

void ChunkCursor::open(const Chunk& chunk, RowFilter* filter) {
  chunk_ = &chunk;
  filter_ = filter;
  window_ = {};
  values_.resize(chunk.columns.size());
  selected_.clear();
}

bool ChunkCursor::next_window() {
  while (chunk_ != nullptr && window_.last < chunk_->rows) {
    window_ = {window_.last, std::min(window_.last + window_rows, chunk_->rows)};
    for (Column<int64_t>& column : values_) column.clear();
    selected_.resize(window_.size());
    std::iota(selected_.begin(), selected_.end(), 0);
    if (filter_ != nullptr)
      filter_->select([&](size_t column) { return window_of(column); }, selected_);
    position_ = 0;
    if (!selected_.empty()) return true;
  }
  return false;
}

void ChunkCursor::unpack(size_t column) {
  values_[column].resize(window_.size());
  chunk_->columns[column].unpack(window_.first, values_[column]);
}

std::unique_ptr<RowCursor> scan_rows(TableStore& store, size_t use, std::vector<size_t> parts,
                                     RowFilter filter) {
  return std::make_unique<ScanCursor>(store, use, std::move(parts), std::move(filter));
}

}  // namespace accelkit
