// The parts of a WHERE clause that are applied before SQLite sees a row.
#pragma once

#include "query/packed_table.h"

namespace accelkit {

// Both ends are included. NULL is the least value, as it is no_value.
struct Bounds {
  size_t column = 0;
  int64_t least = no_value;
  int64_t most = std::numeric_limits<int64_t>::max();

  [[nodiscard]] bool holds(int64_t value) const { return value >= least && value <= most; }
  [[nodiscard]] bool meets(Interval extremes) const {
    return extremes.end >= least && extremes.start <= most;
  }
};

// LIKE or GLOB on a column of text. It tries each distinct text once, and is for one thread.
class TextPattern {
 public:
  TextPattern(size_t column, std::string pattern, bool is_glob, Names texts)
      : column(column), pattern_(std::move(pattern)), is_glob_(is_glob), texts_(std::move(texts)) {}

  bool matches(int64_t text);

  size_t column;

 private:
  std::string pattern_;
  bool is_glob_;
  Names texts_;
  std::vector<std::optional<bool>> verdicts_;
};

struct RowFilter {
  // Narrows the column's bounds.
  void add(Bounds more);

  // Bounds that hold everything if the column has none.
  [[nodiscard]] Bounds bounds_of(size_t column) const;

  [[nodiscard]] bool may_match(const Chunk& chunk) const;

  // Keeps the rows that pass. `values_of` returns a column, which the rows index.
  void select(const std::function<std::span<const int64_t>(size_t column)>& values_of,
              Column<RowIndex>& rows);

  std::vector<Bounds> bounds;
  std::vector<TextPattern> patterns;
};

}  // namespace accelkit
