#pragma once

#include "trace/memory.h"

namespace accelkit {

void add_operator_needs(Needs& needs);

// For each launch, the row of the range that made it, or no_row: the outermost PyTorch operator
// around it on its thread, or else the innermost range of any kind.
std::vector<RowIndex> operators_of_launches(const Trace& trace);

// Empty for no_row.
std::string operator_name(const Trace& trace, RowIndex range);

}  // namespace accelkit
