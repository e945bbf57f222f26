#include "profile/job_identity.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace accelkit {
namespace {

using capture::Launcher;

std::string values_of(std::initializer_list<const char*> variables) {
  std::string values;
  for (const char* name : variables) {
    const char* value = getenv(name);
    values += (value != nullptr ? value : "") + std::string("\n");
  }
  return values;
}

// Hydra sets no job id, but each host's proxy is told the address that mpiexec listens on.
std::string hydra_address() {
  for (std::string pid = std::to_string(getppid()); pid != "0";) {
    const std::vector<std::string> words =
        split(InputFile("/proc/" + pid + "/cmdline").head(1 << 16), '\0');
    for (const char* option : {"--control-port", "--upstream-port"}) {  // MPICH's and Intel's
      const auto found = std::ranges::find(words, option);
      if (words.end() - found > 1) return found[1];
    }
    const std::string status = InputFile("/proc/" + pid + "/stat").head(1024);
    pid = split(status.substr(status.rfind(')')), ' ').at(2);
  }
  return "";
}

// torchrun's run id is "none" unless the user gives one. Its agent's scratch folder is new each
// time, but differs from host to host.
std::string torchrun_identity() {
  std::string identity = values_of(
      {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"});
  const char* error_file = getenv("TORCHELASTIC_ERROR_FILE");
  if (error_file != nullptr && values_of({"WORLD_SIZE"}) == values_of({"LOCAL_WORLD_SIZE"})) {
    identity += std::filesystem::path(error_file).parent_path().parent_path();
  }
  return identity;
}

std::string launch_identity(Launcher launcher) {
  switch (launcher) {
    case Launcher::none:
      return fmt::format("{} {}", std::random_device{}(), std::random_device{}());
    case Launcher::torchrun:
      return torchrun_identity();
    case Launcher::open_mpi:  // its namespace has only 16 bits that vary
      return values_of({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri"});
    case Launcher::hydra:
      return hydra_address();
    case Launcher::mvapich:
      return values_of({"MPIRUN_ID", "MPISPAWN_MPIRUN_ID"});
    case Launcher::pals:
      return values_of({"PALS_APID"});
    case Launcher::flux:
      return values_of({"FLUX_JOB_ID"});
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
