#include "reports/top_rows.h"

namespace accelkit {

TopRows::TopRows(const Input& input)
    : limit_(static_cast<size_t>(input.arguments.at("rows"))), show_rank_(input.show_rank) {}

void TopRows::add(const TraceInfo& trace, Order order, const std::function<Row()>& make_row) {
  if (limit_ == 0 || (last_kept_ && order >= *last_kept_)) return;
  Row& row = rows_.emplace_back(order, make_row()).second;
  if (show_rank_) row.insert(row.begin(), trace.rank);
  if (rows_.size() / 2 >= limit_) trim();
}

void TopRows::trim() {
  std::stable_sort(rows_.begin(), rows_.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  if (rows_.size() <= limit_) return;
  rows_.resize(limit_);
  last_kept_ = rows_.back().first;
}

Document TopRows::finish(std::vector<Heading> columns, bool numbered) {
  trim();
  if (show_rank_) columns.insert(columns.begin(), {"Rank"});
  if (numbered) columns.insert(columns.begin(), {"Row#"});
  std::vector<Row> rows;
  for (auto& [order, row] : rows_) {
    if (numbered) row.insert(row.begin(), int64_t{std::ssize(rows) + 1});
    rows.push_back(std::move(row));
  }
  return document_of(std::move(columns), stored_rows(std::move(rows)));
}

}  // namespace accelkit
