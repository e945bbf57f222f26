#include "query/merge_cursor.h"

#include <numeric>
#include <queue>
#include <ranges>

namespace accelkit {
namespace {

// The sorted chunk has one more column, which holds each row's number in the first.
Chunk sort_chunk(const Chunk& chunk, RowFilter& filter, std::span<const SortKey> keys) {
  std::vector<Column<int64_t>> columns(chunk.columns.size());
  const auto values_of = [&](size_t column) -> std::span<const int64_t> {
    if (columns[column].empty()) columns[column] = unpacked(chunk, column);
    return columns[column];
  };
  Column<RowIndex> rows(chunk.rows);
  std::iota(rows.begin(), rows.end(), 0);
  filter.select(values_of, rows);
  if (rows.empty()) return {};
  for (const SortKey& key : std::views::reverse(keys)) {
    if (!is_constant(chunk.columns[key.column])) sort_rows_by(key, values_of(key.column), rows);
  }

  Chunk sorted{static_cast<RowIndex>(rows.size()), chunk.columns, chunk.first_rowid};
  const bool is_unchanged = rows.size() == chunk.rows && std::ranges::is_sorted(rows);
  Column<int64_t> moved(rows.size());
  for (size_t column = 0; column < columns.size(); ++column) {
    if (is_unchanged || is_constant(chunk.columns[column])) continue;
    const std::span<const int64_t> values = values_of(column);
    for (size_t i = 0; i < rows.size(); ++i) moved[i] = values[rows[i]];
    sorted.columns[column] = PackedColumn(std::span<const int64_t>(moved));
  }
  sorted.columns.emplace_back(std::span<const RowIndex>(rows));
  return sorted;
}

class MergeCursor final : public RowCursor {
 public:
  MergeCursor(std::vector<Chunk> chunks, std::vector<SortKey> keys)
      : keys_(std::move(keys)), runs_(chunks.size()) {
    for (size_t i = 0; i < runs_.size(); ++i) {
      Run& run = runs_[i];
      run.chunk = std::move(chunks[i]);
      run.rows.open(run.chunk, nullptr);
      run.key.resize(keys_.size());
      if (advance(run)) waiting_.push(&run);
    }
  }

  // A run goes on until another has a lesser key, so groups seldom touch the heap.
  bool next() override {
    if (current_ != nullptr && advance(*current_)) {
      if (waiting_.empty() || !ComesLater()(current_, waiting_.top())) return true;
      waiting_.push(current_);
    }
    if (waiting_.empty()) return false;
    current_ = waiting_.top();
    waiting_.pop();
    return true;
  }
  int64_t value(size_t column) override { return current_->rows.value(column); }
  int64_t rowid() override {
    return current_->chunk.first_rowid + value(current_->chunk.columns.size() - 1);
  }

 private:
  struct Run {
    Chunk chunk;
    ChunkCursor rows;
    std::vector<int64_t> key;  // of the current row
  };

  // Ties keep the order in which the rows are stored.
  struct ComesLater {
    bool operator()(const Run* a, const Run* b) const {
      for (size_t i = 0; i < a->key.size(); ++i) {
        if (a->key[i] != b->key[i]) return a->key[i] > b->key[i];
      }
      return a > b;
    }
  };

  bool advance(Run& run) const {
    if (!run.rows.next()) return false;
    for (size_t i = 0; i < keys_.size(); ++i)
      run.key[i] = keys_[i].of(run.rows.value(keys_[i].column));
    return true;
  }

  std::vector<SortKey> keys_;
  std::vector<Run> runs_;
  std::priority_queue<Run*, std::vector<Run*>, ComesLater> waiting_;
  Run* current_ = nullptr;
};

}  // namespace

std::unique_ptr<RowCursor> sorted_rows(const TableStore& store,
                                       std::span<const Chunk* const> chunks,
                                       const RowFilter& filter, std::vector<SortKey> keys) {
  std::vector<Chunk> sorted(chunks.size());
  std::vector<RowFilter> filters(worker_count(), filter);
  parallel_for(chunks.size(), [&](size_t i, size_t worker) {
    store.check_cancelled();
    if (filter.may_match(*chunks[i])) sorted[i] = sort_chunk(*chunks[i], filters[worker], keys);
  });
  return std::make_unique<MergeCursor>(std::move(sorted), std::move(keys));
}

}  // namespace accelkit
