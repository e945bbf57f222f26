#include "analysis/ranges.h"

#include <algorithm>
#include <deque>

#include "model/sorted_rows.h"

namespace accelkit {

Fields range_fields() {
  return {Value::start, Value::duration, Ref::name, Ref::domain, Ref::thread, Ref::style};
}

std::string range_label(const Trace& trace, RowIndex range) {
  return trace.names[trace[Kind::range][Ref::domain][range]] + ':' + trace.name(Kind::range, range);
}

RangeStyle range_style(const Trace& trace, RowIndex range) {
  return static_cast<RangeStyle>(trace[Kind::range][Ref::style][range]);
}

std::string style_label(RangeStyle style) {
  return style == RangeStyle::push_pop ? "PushPop" : "StartEnd";
}

Column<RowIndex> ranges_by_thread(const Trace& trace) {
  const Events& ranges = trace[Kind::range];
  Column<RowIndex> rows;
  rows.reserve(ranges.size());
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    if (range_style(trace, row) != RangeStyle::across_threads) rows.push_back(row);
  }
  sort_rows(rows, [&](RowIndex row) {
    return std::tuple(ranges[Ref::thread][row], ranges.start(row), -ranges.duration(row));
  });
  return rows;
}

RangeTree nest_ranges(const Trace& trace, std::span<const RowIndex> ranges) {
  const Events& events = trace[Kind::range];
  RangeTree tree{Column<RowIndex>(events.size(), no_row), Column<uint32_t>(events.size(), 0)};

  // The ranges that may yet be a parent, latest end and longest first. With proper nesting this is
  // a stack. Ranges that merely overlap, as start/end ranges and separate domains may, go between.
  std::deque<RowIndex> open;
  for (const RowIndex range : ranges) {
    const auto threads = events[Ref::thread];
    if (!open.empty() && threads[open.back()] != threads[range]) open.clear();
    while (!open.empty() && events.end(open.back()) < events.start(range)) open.pop_back();

    const auto encloses = [&](RowIndex other) { return events.end(other) >= events.end(range); };
    const auto place = open.empty() || encloses(open.back())
                           ? open.end()
                           : std::partition_point(open.begin(), open.end(), encloses);
    if (place != open.begin()) {
      tree.parent[range] = *std::prev(place);
      tree.level[range] = tree.level[tree.parent[range]] + 1;
    }
    const auto first_shorter = std::find_if(place, open.end(), [&](RowIndex other) {
      return events.duration(other) < events.duration(range);
    });
    open.insert(open.erase(place, first_shorter), range);
  }
  return tree;
}

int64_t parent_id(const Trace& trace, const RangeTree& tree, RowIndex range) {
  const RowIndex parent = tree.parent[range];
  return parent == no_row ? no_value : trace[Kind::range][Value::range_id][parent];
}

std::string range_stack(const Trace& trace, const RangeTree& tree, RowIndex range) {
  std::vector<int64_t> ids;
  for (; range != no_row; range = tree.parent[range]) {
    ids.push_back(trace[Kind::range][Value::range_id][range]);
  }
  std::string stack;
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) stack += ':' + std::to_string(*id);
  return stack;
}

}  // namespace accelkit
