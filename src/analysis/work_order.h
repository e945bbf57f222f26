#pragma once

#include "model/sorted_rows.h"
#include "model/trace.h"

namespace accelkit {

// Calls visit(kind, row) for each kernel, copy, fill and graph, in order of start. Ties go by kind,
// then by row. Each kind is sorted alone, since it is mostly in order already.
template <class Visit>
void for_each_work_by_start(const Trace& trace, Visit visit) {
  struct Cursor {
    Kind kind;
    std::span<const int64_t> starts;
    Column<RowIndex> rows;
    size_t next = 0;

    [[nodiscard]] int64_t start() const { return starts[rows[next]]; }
  };
  std::vector<Cursor> cursors;
  for (const Kind kind : device_work) {
    const std::span<const int64_t> starts = trace[kind][Value::start];
    if (starts.empty()) continue;
    cursors.push_back(
        {kind, starts, sorted_rows(starts.size(), [&](RowIndex row) { return starts[row]; })});
  }
  while (!cursors.empty()) {
    const auto first =
        std::ranges::min_element(cursors, {}, [](const Cursor& cursor) { return cursor.start(); });
    visit(first->kind, first->rows[first->next]);
    if (++first->next == first->rows.size()) cursors.erase(first);
  }
}

// Work that was recorded as ending before its start takes no time.
inline Interval work_time(const Events& work, RowIndex row) {
  return {work.start(row), std::max(work.start(row), work.end(row))};
}

}  // namespace accelkit
