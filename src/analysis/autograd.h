// PyTorch runs the backward pass of a GPU model on threads of its own, one for each device, while
// the thread that called backward() waits.
#pragma once

#include "model/stored_trace.h"

namespace accelkit {

// Whether a range is a node of the backward pass, such as "AddmmBackward0".
bool is_autograd_node(std::string_view range);

// For each of the trace's threads, the thread that it works for: the caller of backward() for one
// of autograd's threads, and otherwise itself. `ranges` comes from ranges_by_thread().
std::vector<uint32_t> find_backward_callers(const Trace& trace, std::span<const RowIndex> ranges);

// The same, in slices. It needs the same columns as ranges_by_thread(), and the calls' threads.
std::vector<uint32_t> find_backward_callers(const StoredTrace& trace);

}  // namespace accelkit
