#include "profile/job_identity.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/environment.h"
#include "base/error.h"
#include "base/system_files.h"
#include "base/text.h"

namespace accelkit {
namespace {

using capture::Launcher;

std::string values_of(std::initializer_list<const char*> names) {
  std::string values;
  for (const char* name : names) values += variable(name).value_or("") + '\n';
  return values;
}

// Only Intel's Hydra sets a job id. MPICH's tells each host's proxy where mpiexec listens.
std::string hydra_identity() {
  if (const auto id = variable("I_MPI_HYDRA_UUID")) return *id;
  for (int pid = getppid(); pid > 0; pid = parent_of(pid)) {
    const std::vector<std::string> words =
        split(read_system_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""), '\0');
    const auto found = std::ranges::find(words, "--control-port");
    if (words.end() - found > 1) return found[1];
  }
  return "";
}

// torchrun's run id is "none" unless the user gives one. Its agent's scratch folder is new each
// time, but differs from host to host.
std::string torchrun_identity() {
  std::string identity = values_of(
      {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"});
  const std::filesystem::path error_file = variable("TORCHELASTIC_ERROR_FILE").value_or("");
  if (variable("WORLD_SIZE") == variable("LOCAL_WORLD_SIZE"))
    identity += error_file.parent_path().parent_path();
  return identity;
}

std::string launch_identity(Launcher launcher) {
  switch (launcher) {
    case Launcher::none:
      return fmt::format("{} {}", std::random_device{}(), std::random_device{}());
    case Launcher::torchrun:
      return torchrun_identity();
    case Launcher::open_mpi:  // before version 5, only 16 bits of its namespace vary
      return values_of({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri"});
    case Launcher::hydra:
      return hydra_identity();
    case Launcher::mvapich:
      return values_of({"MPIRUN_ID", "MPISPAWN_MPIRUN_ID"});
    case Launcher::pals:
      return values_of({"PALS_APID"});
    case Launcher::flux:  // each nested instance counts its ids from its own start
      return values_of({"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"});
    default:
      return values_of({"SLURM_CLUSTER_NAME", "SLURM_STEP_ID"});
  }
}

}  // namespace

std::string job_identity(const capture::Rank& rank) {
  const std::string identity =
      launch_identity(rank.launcher) + values_of({"SLURM_JOB_ID"}) + std::to_string(rank.count);
  return fmt::format("{:016x}", std::hash<std::string>{}(identity));
}

}  // namespace accelkit
