#pragma once

#include "analysis/commands.h"

namespace accelkit {

// A call in which a host thread waited, and so launched nothing.
struct Stall {
  enum class Cause : uint8_t {
    sync,
    blocking_copy,
    pageable_copy,  // meant to be asynchronous
    blocking_fill,
    allocation,
    communication
  };

  Interval time;
  RowIndex call;  // a communication call for that cause, and else an API call
  RowIndex transfer = no_row;
  Cause cause = Cause::sync;
};

void add_stall_needs(Needs& needs);

// For each of the trace's threads, in order and not overlapping: the outermost call counts.
std::vector<Column<Stall>> find_stalls(const Trace& trace, const Lanes& devices);

}  // namespace accelkit
