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

struct Ancestor {
  int pid;
  std::string next_word;
};

// The nearest process above us that has this word, and another after it, on its command line.
std::optional<Ancestor> ancestor_with(std::string_view word) {
  for (int pid = getppid(); pid > 0; pid = parent_of(pid)) {
    const std::vector<std::string> words =
        split(read_system_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""), '\0');
    const auto found = std::ranges::find(words, word);
    if (words.end() - found > 1) return Ancestor{pid, found[1]};
  }
  return std::nullopt;
}

// Only Intel's Hydra sets a job id. MPICH's tells each host's proxy where mpiexec listens.
std::string hydra_identity() {
  if (const auto id = variable("I_MPI_HYDRA_UUID")) return *id;
  return ancestor_with("--control-port").value_or(Ancestor{}).next_word;
}

// In clock ticks since boot. It is the 22nd field, and the second is a name that may hold spaces.
std::string start_time_of(int pid) {
  const std::string status = read_system_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), ' ');
  return fields.size() > 20 ? fields[20] : "";
}

// DeepSpeed sets no job id, and uses the same port every time. On one host, the process that
// started the ranks tells launches apart. Its id alone would not, since a container reuses ids.
std::string deepspeed_identity() {
  std::string identity = values_of({"MASTER_ADDR", "MASTER_PORT"});
  if (variable("WORLD_SIZE") != variable("LOCAL_SIZE")) return identity;
  if (const auto launcher = ancestor_with("deepspeed.launcher.launch"))
    identity += fmt::format("{} {}", launcher->pid, start_time_of(launcher->pid));
  return identity;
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
    case Launcher::deepspeed:
      return deepspeed_identity();
    case Launcher::horovod:  // its rendezvous server takes a free port for each launch
      return values_of({"HOROVOD_GLOO_RENDEZVOUS_ADDR", "HOROVOD_GLOO_RENDEZVOUS_PORT"});
    case Launcher::jsrun:
      return values_of({"LSB_JOBID", "PMIX_NAMESPACE"});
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
