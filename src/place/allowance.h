// What the scheduler, the launcher and the user have left to a rank, and whether the node's other
// ranks have been left the same.
#pragma once

#include "place/launcher.h"
#include "place/machine.h"

namespace accelkit::place {

// Set in the ranks that we have placed, so that a second `run` divides nothing again.
inline constexpr const char* placed_variable = "ACCELKIT_PLACED";
std::string placed_value(const LocalRank& rank);

// The ranks of a node that were given the same GPUs as this one, which is among them.
struct GpuSharers {
  int count = 1;
  int own_index = 0;
  std::vector<Numbers> cpus = {};  // of each of them, if the launcher tells
};

struct Allowance {
  Numbers cpus;
  bool are_cpus_own = false;         // and not all ranks' together
  std::vector<Numbers> others_cpus;  // of each local rank, if the launcher tells
  int sharers = 1;  // of CPUs that are called our own: how many ranks may be on them
  std::vector<Gpu> gpus;
  GpuSharers gpu_sharers;
};

// With `must_divide_gpus`, several visible GPUs are taken to be all ranks' together, unless the
// launcher says otherwise.
Allowance allowance_of(const LocalRank& rank, const Machine& machine,
                       bool must_divide_gpus = false);

// The CPUs that this process may run on now.
Numbers own_cpus();

// How many CPUs' worth of time our cgroup may use, if it is limited.
std::optional<double> cpu_quota();

}  // namespace accelkit::place
