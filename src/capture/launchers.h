// The variables in which each launcher tells a process its place.
#pragma once

#include "capture/rank.h"

namespace accelkit::capture {

struct RankVariables {
  const char* number;
  const char* count;
};

struct Convention {
  Launcher launcher;
  const char* witness;  // that `in_job` is this launcher's, and that the process is a rank
  RankVariables in_job;
  RankVariables on_node;
};

// Inner launchers first. PALS is last, since on Cray systems Slurm and Flux set some of its
// variables too. Slurm sets SLURM_PROCID in a batch script, and many set PMI_RANK.
inline constexpr Convention conventions[]{
    {Launcher::torchrun, "LOCAL_RANK", {"RANK", "WORLD_SIZE"}, {"LOCAL_RANK", "LOCAL_WORLD_SIZE"}},
    {Launcher::open_mpi,
     "OMPI_COMM_WORLD_SIZE",
     {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
     {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}},
    {Launcher::hydra,
     "MPI_LOCALRANKID",
     {"PMI_RANK", "PMI_SIZE"},
     {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}},
    // With -pmi-port.
    {Launcher::hydra,
     "MPI_LOCALRANKID",
     {"PMI_ID", "PMI_SIZE"},
     {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}},
    {Launcher::mvapich,
     "MV2_COMM_WORLD_RANK",
     {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
     {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"}},
    {Launcher::mvapich,
     "MVP_COMM_WORLD_RANK",
     {"MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE"},
     {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE"}},
    {Launcher::flux,
     "FLUX_TASK_RANK",
     {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
     {"FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE"}},
    {Launcher::slurm,
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
     {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}},
    {Launcher::pals,
     "PALS_RANKID",
     {"PALS_RANKID", "PMI_SIZE"},
     {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"}},
};

}  // namespace accelkit::capture
