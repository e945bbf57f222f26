#include "query/join_index.h"

#include <numeric>
#include <ranges>

#include "base/error.h"

namespace accelkit {
namespace {

constexpr size_t fan_out_bits = 4;

std::vector<std::vector<Interval>> tree_of_extremes(std::span<const int64_t> values) {
  const auto level_above = [](size_t count, auto extremes_at) {
    std::vector<Interval> level;
    for (size_t i = 0; i < count; ++i) {
      if (i >> fan_out_bits == level.size()) level.push_back(extremes_at(i));
      level.back() = hull(level.back(), extremes_at(i));
    }
    return level;
  };
  std::vector<std::vector<Interval>> tree{
      level_above(values.size(), [&](size_t i) { return Interval{values[i], values[i]}; })};
  while (tree.back().size() > 1)
    tree.push_back(level_above(tree.back().size(), [&](size_t i) { return tree.back()[i]; }));
  return tree;
}

std::optional<int64_t> only_value(std::span<const Chunk* const> chunks, size_t column) {
  std::optional<int64_t> only;
  for (const Chunk* chunk : chunks) {
    const int64_t first = value_at(chunk->columns[column], 0);
    if (!is_constant(chunk->columns[column]) || only.value_or(first) != first) return std::nullopt;
    only = first;
  }
  return only;
}

}  // namespace

class JoinIndex::Cursor final : public RowCursor {
 public:
  Cursor(const JoinIndex& index, RowFilter filter)
      : index_(index), filter_(std::move(filter)), last_(index.places_.size()) {
    for (const auto& [column, value] : index.constants_) {
      if (!filter_.bounds_of(column).holds(value)) last_ = 0;
    }
    for (size_t i = 0; i < index.columns_.size(); ++i) {
      const SortedColumn& column = index.columns_[i];
      const Bounds bounds = filter_.bounds_of(column.column);
      if (i >= index.searchable_) {
        checks_.emplace_back(&column, bounds);
        continue;
      }
      const int64_t* values = column.values.data();
      next_ = std::lower_bound(values + next_, values + last_, bounds.least) - values;
      last_ = std::upper_bound(values + next_, values + last_, bounds.most) - values;
    }
  }

  bool next() override {
    while (next_ < last_) {
      if (const size_t skipped = rows_without_a_match(); skipped > 0) {
        next_ += skipped;
        continue;
      }
      place_ = index_.places_[next_++];
      const auto matches = [&](TextPattern& pattern) {
        return pattern.matches(value(pattern.column));
      };
      if (std::ranges::all_of(filter_.patterns, matches)) return true;
    }
    return false;
  }
  int64_t value(size_t column) override {
    return value_at(index_.chunks_[place_.chunk]->columns[column], place_.row);
  }
  int64_t rowid() override { return index_.chunks_[place_.chunk]->first_rowid + place_.row; }

 private:
  // The size of the largest node of a tree that begins at the next row and is out of bounds.
  [[nodiscard]] size_t rows_without_a_match() const {
    size_t most = 0;
    for (const auto& [column, bounds] : checks_) {
      if (bounds.holds(column->values[next_])) continue;
      size_t bits = 0;
      for (const std::vector<Interval>& level : column->extremes) {
        const size_t node = next_ >> (bits + fan_out_bits);
        if (node << (bits + fan_out_bits) != next_ || bounds.meets(level[node])) break;
        bits += fan_out_bits;
      }
      most = std::max(most, size_t{1} << bits);
    }
    return most;
  }

  const JoinIndex& index_;
  RowFilter filter_;
  std::vector<std::pair<const SortedColumn*, Bounds>> checks_;
  size_t next_ = 0;
  size_t last_;
  Place place_{};
};

JoinIndex::JoinIndex(std::vector<const Chunk*> chunks, std::vector<size_t> equal,
                     const std::vector<size_t>& bounded, const std::vector<SortKey>& order)
    : chunks_(std::move(chunks)) {
  size_t count = 0;
  for (const Chunk* chunk : chunks_) count += chunk->rows;
  if (count >= no_row) throw Error("a table in a join may have at most {} rows", no_row - 1);
  places_.reserve(count);
  for (uint32_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    for (RowIndex row = 0; row < chunks_[chunk]->rows; ++row) places_.push_back({chunk, row});
  }

  std::erase_if(equal, [&](size_t column) {
    const std::optional<int64_t> value = only_value(chunks_, column);
    if (value) constants_.emplace_back(column, *value);
    return value.has_value();
  });
  std::vector<SortKey> keys;
  for (const size_t column : equal) keys.push_back({column});
  append(keys, order);
  if (order.empty() && !bounded.empty()) keys.push_back({bounded[0]});
  Column<RowIndex> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  for (const SortKey& key : std::views::reverse(keys))
    sort_rows_by(key, whole_column(key.column), rows);

  const auto in_order = [&]<class Values>(const Values& values) {
    Values sorted(count);
    for (size_t i = 0; i < count; ++i) sorted[i] = values[rows[i]];
    return sorted;
  };
  searchable_ = equal.size();
  if (!bounded.empty()) {
    const SortKey& key = keys[equal.size()];
    if (key.column == bounded[0] && !key.is_descending && key.text_order.empty()) ++searchable_;
  }
  for (const size_t column : equal) columns_.push_back({column, in_order(whole_column(column))});
  for (const size_t column : bounded) {
    SortedColumn& sorted =
        columns_.emplace_back(SortedColumn{column, in_order(whole_column(column))});
    if (columns_.size() > searchable_) sorted.extremes = tree_of_extremes(sorted.values);
  }
  places_ = in_order(places_);
}

Column<int64_t> JoinIndex::whole_column(size_t column) const {
  Column<int64_t> values(places_.size());
  std::span<int64_t> left = values;
  for (const Chunk* chunk : chunks_) {
    chunk->columns[column].unpack(0, left.first(chunk->rows));
    left = left.subspan(chunk->rows);
  }
  return values;
}

std::unique_ptr<RowCursor> JoinIndex::find(RowFilter filter) const {
  return std::make_unique<Cursor>(*this, std::move(filter));
}

}  // namespace accelkit
