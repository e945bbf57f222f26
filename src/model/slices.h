// Scans a stored rank a stretch of time at a time, so that memory does not follow its size.
//
// A slice owns the events that start in its time. A kernel that starts at 105 ms belongs to the
// slice from 100 to 110 ms, although it was launched at 98 ms. If the scan asks for
// context::launches, that slice also holds the launch, so that the two can be joined. The launch is
// then context, and is counted by the earlier slice, which owns it.
#pragma once

#include <ranges>

#include "base/parallel.h"
#include "model/stored_trace.h"

namespace accelkit {

// Each kind's rows are in order of start, and those that start together in the order of the source.
// Context comes before and after the slice's own rows.
struct Slice : Trace {
  using Trace::Trace;

  [[nodiscard]] RowRange own(Kind kind) const { return own_rows[static_cast<size_t>(kind)]; }
  [[nodiscard]] auto rows(Kind kind) const {
    return std::views::iota(own(kind).first, own(kind).last);
  }

  Interval time = all_time;
  std::array<RowRange, kind_count> own_rows;
};

// Visits the slices on all cores. The part of `visit` after turn.wait() sees them in order of time.
//
// The trace must have been read with these needs. If they lack the start of any kind, the slices
// are of no particular time and come in no particular order, which is enough for sums.
void scan_slices(const StoredTrace& trace, const Needs& needs,
                 const std::function<void(const Slice&, Turn& turn)>& visit);

// Visits the slices one at a time and in order, while other cores unpack the next.
void for_each_slice(const StoredTrace& trace, const Needs& needs,
                    const std::function<void(const Slice&)>& visit);

// Returns the events of one kind that `is_wanted` accepts, in order of start.
Events select_events(const StoredTrace& trace, Kind kind, Fields fields,
                     const std::function<bool(const Slice&, RowIndex)>& is_wanted);

// Calls visit(kind, row) for the slice's own events of those kinds, in order of start. Events that
// start together come in the order of `kinds`.
template <class Visit>
[[gnu::flatten]] void for_each_by_start(const Slice& slice, std::span<const Kind> kinds,
                                        Visit visit) {
  struct Cursor {
    int64_t next_start;
    const int64_t* starts;
    RowRange left;
    Kind kind;
  };
  std::vector<Cursor> cursors;
  for (const Kind kind : kinds) {
    const RowRange rows = slice.own(kind);
    const int64_t* starts = slice[kind][Value::start].data();
    if (rows.size() > 0) cursors.push_back({starts[rows.first], starts, rows, kind});
  }
  // Each turn visits a whole run of one kind, which ends where another kind's next event starts.
  while (!cursors.empty()) {
    auto first = cursors.begin();
    int64_t last_start = std::numeric_limits<int64_t>::max();
    for (auto other = first + 1; other != cursors.end(); ++other) {
      if (other->next_start < first->next_start) {
        last_start = first->next_start - 1;
        first = other;
      } else {
        last_start = std::min(last_start, other->next_start);
      }
    }
    auto [next_start, starts, left, kind] = *first;
    do {
      visit(kind, left.first++);
    } while (left.size() > 0 && starts[left.first] <= last_start);
    if (left.size() == 0) {
      cursors.erase(first);
    } else {
      first->left = left;
      first->next_start = starts[left.first];
    }
  }
}

}  // namespace accelkit
