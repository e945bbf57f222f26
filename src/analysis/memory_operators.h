#pragma once

#include "model/memory.h"

namespace accelkit {

void add_operator_needs(Needs& needs);

// Whether a range is a PyTorch operator.
bool is_operator(const Trace& trace, RowIndex range);

// For each launch, the row of the range that made it, or no_row: the outermost PyTorch operator
// around it on its thread, or else the innermost range of any kind.
std::vector<RowIndex> operators_of_launches(const Trace& trace);

// Empty for no_row.
std::string operator_name(const Trace& trace, RowIndex range);

}  // namespace accelkit
