#pragma once

#include <string>

#include "model/trace.h"

namespace accelkit {

// The columns that everything here reads.
Fields range_fields();

// Returns "domain:text", with a bare colon for the default domain.
std::string range_label(const Trace& trace, RowIndex range);

RangeStyle range_style(const Trace& trace, RowIndex range);

// Returns "PushPop" or "StartEnd".
std::string style_label(RangeStyle style);

// The ranges that lie on one thread, by thread, then start, then outermost first.
Column<RowIndex> ranges_by_thread(const Trace& trace);

// How ranges nest. Both columns have an entry for every range of the trace.
struct RangeTree {
  Column<RowIndex> parent;  // the shortest range on the thread that encloses it, or no_row
  Column<uint32_t> level;   // 0 without a parent
};

// `ranges` is ranges_by_thread() or a part of it in the same order. Only those nest.
RangeTree nest_ranges(const Trace& trace, std::span<const RowIndex> ranges);

// These need Value::range_id. The stack has the ids from the outermost range down: ":3:7:8".
int64_t parent_id(const Trace& trace, const RangeTree& tree, RowIndex range);
std::string range_stack(const Trace& trace, const RangeTree& tree, RowIndex range);

}  // namespace accelkit
