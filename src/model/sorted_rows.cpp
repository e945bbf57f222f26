#include "model/sorted_rows.h"

namespace accelkit {

// Streams and threads that run side by side leave events only a few rows out of place, which
// insertion mends in linear time. Any other disorder exhausts the allowance, and gets a merge sort.
Column<RowIndex> rows_by_start(std::span<const int64_t> starts) {
  constexpr size_t moves_for_each_row = 4;
  Column<RowIndex> rows(starts.size());
  std::iota(rows.begin(), rows.end(), 0);
  size_t moves = 0;
  for (RowIndex row = 1; row < rows.size(); ++row) {
    RowIndex place = row;
    for (; place > 0 && starts[rows[place - 1]] > starts[row]; --place)
      rows[place] = rows[place - 1];
    rows[place] = row;
    moves += row - place;
    if (moves > moves_for_each_row * rows.size()) {
      sort_rows(rows, [&](RowIndex each) { return starts[each]; });
      break;
    }
  }
  return rows;
}

}  // namespace accelkit
