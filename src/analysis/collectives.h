#pragma once

#include "model/trace.h"

namespace accelkit {

// Whether the host stays in this communication call while data moves. NCCL's only queue a kernel.
bool holds_host(const Trace& trace, RowIndex call);

// Whether no rank can leave this communication call before the last has entered it. That is not so
// of a broadcast, or of a call that does not block.
bool needs_all_ranks(const Trace& trace, RowIndex call);

// One member's part in an operation that ends on all its members at about the same time.
struct CollectiveCall {
  Kind kind;  // a kernel or a communication call
  RowIndex row;
  int64_t member;        // the kernel's device or the call's process, if the rank has several
  int64_t communicator;  // or no_value
  uint64_t series;       // with `position`, the same on all members
  int64_t position;      // in the series
  bool is_counted;       // the source gives no position, so all members must have as many
  // Its duration, less the time in which an earlier one of the member's was still running. These
  // times add up to the union, although Gloo and NCCL run several collectives at once.
  int64_t own_time = 0;
};

void add_collective_needs(Needs& needs);

// Communication kernels must have been marked.
std::vector<CollectiveCall> find_collective_calls(const Trace& trace);

}  // namespace accelkit
