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

void Events::append(const Event& event) {
  if (fields_.empty()) return;
  size_ = checked_size(size_t{size_} + 1);
  fields_.for_each([&](auto field) { column(field).push_back(event[field]); });
}

void Events::append(const Events& more) {
  const RowIndex first = size_;
  resize(size_t{size_} + more.size_);
  fields_.for_each(
      [&](auto field) { std::ranges::copy(more[field], column(field).begin() + first); });
}

void Events::resize(size_t rows) {
  size_ = checked_size(rows);
  fields_.for_each([&](auto field) { column(field).resize(rows); });
}

void Events::reserve(size_t rows) {
  fields_.for_each([&](auto field) { column(field).reserve(rows); });
}

Events Events::select(std::span<const RowIndex> rows) const {
  Events selected(fields_);
  selected.resize(rows.size());
  fields_.for_each([&](auto field) {
    const auto all = (*this)[field];
    std::ranges::transform(rows, selected[field].begin(), [all](RowIndex row) { return all[row]; });
  });
  return selected;
}

}  // namespace accelkit
