#pragma once

#include "model/trace.h"

namespace accelkit {

void add_enclosing_operator_needs(Needs& needs);

// For each of a slice's calls, the name of the innermost operator of PyTorch, torch_npu or XLA that
// was open on its thread, or 0. The slice needs context::ranges.
Column<NameId> enclosing_operators(const Trace& slice);

}  // namespace accelkit
