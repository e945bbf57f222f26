// Divides a run's time among its lines, modules and operators.
#pragma once

#include "analysis/steady_state.h"
#include "reports/diff/run_costs.h"

namespace accelkit {

void add_source_cost_needs(Needs& needs);

// Adds one rank's share. Without stacks, there are no lines or modules to add.
void add_source_costs(const StoredTrace& trace, const SteadyState& steady, double ranks,
                      RunCosts& run);

}  // namespace accelkit
