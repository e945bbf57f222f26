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
  // This variable shows that the process is a rank, and that `in_job` was set by this launcher.
  const char* witness;
  RankVariables in_job;
  RankVariables on_node;
};

// Launchers that usually run inside others come first. PALS is last, since on Cray systems Slurm
// and Flux set some of its variables too. Slurm sets SLURM_PROCID in a batch script, and many
// launchers set PMI_RANK.
inline constexpr Convention conventions[]{
    {Launcher::torchrun,
     "LOCAL_WORLD_SIZE",
     {"RANK", "WORLD_SIZE"},
     {"LOCAL_RANK", "LOCAL_WORLD_SIZE"}},
    {Launcher::deepspeed, "LOCAL_SIZE", {"RANK", "WORLD_SIZE"}, {"LOCAL_RANK", "LOCAL_SIZE"}},
    // This is horovodrun with Gloo. With MPI, it leaves all variables to mpirun.
    {Launcher::horovod,
     "HOROVOD_RANK",
     {"HOROVOD_RANK", "HOROVOD_SIZE"},
     {"HOROVOD_LOCAL_RANK", "HOROVOD_LOCAL_SIZE"}},
    // Job scripts set some of torchrun's variables themselves.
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
    {Launcher::jsrun,
     "JSM_NAMESPACE_RANK",
     {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
     {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE"}},
    {Launcher::slurm,
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
     {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}},
    {Launcher::pals,
     "PALS_RANKID",
     {"PALS_RANKID", "PMI_SIZE"},
     {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"}},
};

// Whether these are Open MPI's variables and only repeat jsrun's, which sets both for Spectrum MPI.
bool only_repeats_jsrun(const Convention& convention);

}  // namespace accelkit::capture
