// Working out which ranks of a node were given the same list of GPUs, without asking them.
#pragma once

#include "place/allowance.h"

namespace accelkit::place {

// The allowance must have its CPUs and GPUs already. `must_divide` is as for allowance_of().
GpuSharers sharers_of_gpus(const LocalRank& rank, const Machine& machine,
                           const std::optional<LauncherProcess>& process,
                           const Allowance& allowance, bool must_divide);

}  // namespace accelkit::place
