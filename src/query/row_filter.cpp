#include "query/row_filter.h"

#include <sqlite3.h>

namespace accelkit {

bool TextPattern::matches(int64_t text) {
  if (text == no_value) return false;
  if (text >= std::ssize(verdicts_)) verdicts_.resize(text + 1);
  std::optional<bool>& verdict = verdicts_[text];
  if (!verdict) {
    const char* letters = texts_[text].c_str();
    verdict = (is_glob_ ? sqlite3_strglob(pattern_.c_str(), letters)
                        : sqlite3_strlike(pattern_.c_str(), letters, 0)) == 0;
  }
  return *verdict;
}

void RowFilter::add(Bounds more) {
  const auto known = std::ranges::find(bounds, more.column, &Bounds::column);
  if (known == bounds.end()) return bounds.push_back(more);
  *known = {more.column, std::max(known->least, more.least), std::min(known->most, more.most)};
}

Bounds RowFilter::bounds_of(size_t column) const {
  const auto known = std::ranges::find(bounds, column, &Bounds::column);
  return known == bounds.end() ? Bounds{column} : *known;
}

bool RowFilter::may_match(const Chunk& chunk) const {
  return std::ranges::all_of(bounds, [&](const Bounds& wanted) {
    const PackedColumn& column = chunk.columns[wanted.column];
    return (column.has_unknown() && wanted.holds(no_value)) ||
           wanted.meets({column.min(), column.max()});
  });
}

void RowFilter::select(const std::function<std::span<const int64_t>(size_t)>& values_of,
                       Column<RowIndex>& rows) {
  for (const Bounds& wanted : bounds) {
    const std::span<const int64_t> values = values_of(wanted.column);
    std::erase_if(rows, [&](RowIndex row) { return !wanted.holds(values[row]); });
  }
  for (TextPattern& pattern : patterns) {
    const std::span<const int64_t> values = values_of(pattern.column);
    std::erase_if(rows, [&](RowIndex row) { return !pattern.matches(values[row]); });
  }
}

}  // namespace accelkit
