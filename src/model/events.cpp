#include "model/events.h"

#include <algorithm>

#include "base/error.h"

namespace accelkit {
namespace {

RowIndex checked_size(size_t rows) {
  if (rows >= no_row) throw Error("a trace may hold at most {} events of one kind", no_row - 1);
  return static_cast<RowIndex>(rows);
}

}  // namespace

template <class Visit>
void Events::for_each_column(Visit visit) {
  for (size_t i = 0; i < value_count; ++i) {
    if (fields_.has(static_cast<Value>(i))) visit(values_[i]);
  }
  for (size_t i = 0; i < ref_count; ++i) {
    if (fields_.has(static_cast<Ref>(i))) visit(refs_[i]);
  }
}

void Events::append(const Event& event) {
  if (fields_.empty()) return;
  size_ = checked_size(size_t{size_} + 1);
  for (size_t i = 0; i < value_count; ++i) {
    if (fields_.has(static_cast<Value>(i))) values_[i].push_back(event.values_[i]);
  }
  for (size_t i = 0; i < ref_count; ++i) {
    if (fields_.has(static_cast<Ref>(i))) refs_[i].push_back(event.refs_[i]);
  }
}

void Events::append(const Events& more) {
  const RowIndex first = size_;
  resize(size_t{size_} + more.size_);
  for (size_t i = 0; i < value_count; ++i) {
    if (!values_[i].empty()) std::ranges::copy(more.values_[i], values_[i].begin() + first);
  }
  for (size_t i = 0; i < ref_count; ++i) {
    if (!refs_[i].empty()) std::ranges::copy(more.refs_[i], refs_[i].begin() + first);
  }
}

void Events::resize(size_t rows) {
  size_ = checked_size(rows);
  for_each_column([rows](auto& column) { column.resize(rows); });
}

void Events::move_rows(RowIndex from, RowIndex to, RowIndex count) {
  if (from == to) return;
  for_each_column([=](auto& column) {
    std::copy(column.begin() + from, column.begin() + from + count, column.begin() + to);
  });
}

void Events::keep_rows(const std::function<bool(RowIndex)>& keep) {
  RowIndex kept = 0;
  RowIndex run_start = 0;
  for (RowIndex row = 0; row <= size_; ++row) {
    if (row < size_ && keep(row)) continue;
    if (row > run_start) move_rows(run_start, kept, row - run_start);
    kept += row - run_start;
    run_start = row + 1;
  }
  resize(kept);
}

}  // namespace accelkit
