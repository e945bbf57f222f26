#pragma once

#include <cstdint>

namespace accelkit::capture {

enum class Launcher {
  none,
  torchrun,
  deepspeed,
  horovod,
  open_mpi,
  mvapich,
  pals,
  hydra,
  flux,
  jsrun,
  slurm
};

struct Rank {
  Launcher launcher = Launcher::none;
  int32_t number = 0;
  int32_t count = 0;  // 0 if the launcher does not say
};

// From the environment. Launchers nest, and the one that is usually innermost wins.
Rank own_rank();

// Whether a list such as "0,4-7" has the rank. A null list has all.
bool is_listed(int32_t rank, const char* list);

}  // namespace accelkit::capture
