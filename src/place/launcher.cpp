#include "place/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/environment.h"
#include "base/error.h"
#include "base/system_files.h"
#include "base/text.h"
#include "capture/launchers.h"

namespace accelkit::place {
namespace {

using capture::Convention;
using capture::conventions;

constexpr std::array<std::pair<std::string_view, Launcher>, 11> launcher_names{
    {{"torchrun", Launcher::torchrun},
     {"deepspeed", Launcher::deepspeed},
     {"horovod", Launcher::horovod},
     {"openmpi", Launcher::open_mpi},
     {"hydra", Launcher::hydra},
     {"mvapich", Launcher::mvapich},
     {"flux", Launcher::flux},
     {"jsrun", Launcher::jsrun},
     {"slurm", Launcher::slurm},
     {"pals", Launcher::pals},
     {"none", Launcher::none}}};

// A launcher may have several conventions. This returns the one whose variable is set.
const Convention& convention_of(Launcher launcher) {
  return *std::ranges::max_element(conventions, {}, [&](const Convention& convention) {
    return std::pair(convention.launcher == launcher, is_set(convention.on_node.number));
  });
}

std::optional<int> count_in(const char* name) {
  return parse_count(variable(name).value_or(""));
}

// In Slurm's layout, "2(x3),1" means two tasks on each of three nodes, and one on the fourth.
std::optional<int> tasks_on_node(const std::string& layout, int node) {
  for (const std::string& group : split(layout, ',')) {
    const size_t bracket = std::min(group.find("(x"), group.size());
    const std::optional<int> nodes =
        group.ends_with(')')
            ? parse_count(
                  group.substr(0, group.size() - 1).substr(std::min(bracket + 2, group.size() - 1)))
            : 1;
    node -= nodes.value_or(node + 1);
    if (node < 0) return parse_count(group.substr(0, bracket));
  }
  return std::nullopt;
}

std::optional<int> ranks_on_node(const Convention& convention) {
  if (convention.launcher == Launcher::slurm)
    return tasks_on_node(variable(convention.on_node.count).value_or(""),
                         count_in("SLURM_NODEID").value_or(0));
  const std::optional<int> count = count_in(convention.on_node.count);
  // Flux gives only the job's size. If it has spread the tasks unevenly, a task on the fullest node
  // finds its number too high and reports that.
  const int nodes =
      convention.launcher == Launcher::flux ? count_in("FLUX_JOB_NNODES").value_or(1) : 1;
  return count && *count > 0 && nodes > 0 ? std::optional((*count - 1) / nodes + 1) : std::nullopt;
}

// Job scripts set LOCAL_RANK, and a batch script has SLURM_LOCALID, so those count only if the
// number of ranks is set too.
bool is_present(const Convention& convention) {
  const bool needs_count = convention.launcher == Launcher::slurm ||
                           std::string_view(convention.on_node.number) == "LOCAL_RANK";
  return is_set(convention.on_node.number) && (!needs_count || is_set(convention.on_node.count)) &&
         !capture::only_repeats_jsrun(convention);
}

const Convention* innermost() {
  const auto* found = std::ranges::find_if(conventions, is_present);
  if (found == std::end(conventions)) return nullptr;
  // srun passes on the variables of an MPI launcher around it.
  const Convention& slurm = convention_of(Launcher::slurm);
  if (!is_training_launcher(found->launcher) && is_present(slurm)) {
    const std::optional<LauncherProcess> process = launcher_process(found->launcher);
    if (process && process->name == "slurmstepd") return &slurm;
  }
  return found;
}

// With --virtual-local-rank, torchrun tells every worker that it is 0.
int true_torchrun_number(int number, int count) {
  const int64_t even_size = int64_t{count_in("GROUP_WORLD_SIZE").value_or(0)} * count;
  return count_in("WORLD_SIZE") == even_size ? count_in("RANK").value_or(number) % count : number;
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

}  // namespace

Launcher parse_launcher(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [known, launcher] : launcher_names) {
    if (known == name) return launcher;
    names.emplace_back(known);
  }
  throw UsageError("--launcher takes {}; not '{}'", join(names, ", "), name);
}

bool is_training_launcher(Launcher launcher) {
  return launcher == Launcher::torchrun || launcher == Launcher::deepspeed ||
         launcher == Launcher::horovod;
}

LocalRank local_rank(std::optional<Launcher> named) {
  if (named == Launcher::none) return {};
  // Job scripts set LOCAL_RANK from the real launcher's variable, seldom with a count, and at times
  // before the launch. The real launcher then gives the place, but the program is like torchrun's.
  const Convention& torchrun = convention_of(Launcher::torchrun);
  const bool is_scripted = named ? named == Launcher::torchrun && !is_present(torchrun)
                                 : is_set(torchrun.on_node.number);
  const Convention* counter = named && !is_scripted ? &convention_of(*named) : innermost();
  if (counter == nullptr) {
    if (!is_scripted || (!named && count_in("LOCAL_RANK") == 0 && !is_set("WORLD_SIZE"))) return {};
    counter = &torchrun;
  }
  const std::optional<int> number = count_in(counter->on_node.number);
  const std::optional<int> count = ranks_on_node(*counter);
  if (!number || !count || *number >= *count || *count > max_number) {
    throw Error(
        "cannot tell this rank's place on its node from {}={} and {}={}; give --local-rank I/N, or "
        "another --launcher",
        counter->on_node.number, variable(counter->on_node.number).value_or(""),
        counter->on_node.count, variable(counter->on_node.count).value_or(""));
  }
  const bool is_torchrun = counter->launcher == Launcher::torchrun;
  const bool poses_as_torchrun = is_scripted && !is_training_launcher(counter->launcher);
  return {poses_as_torchrun ? Launcher::torchrun : counter->launcher,
          is_torchrun ? true_torchrun_number(*number, *count) : *number, *count};
}

// Finds the nearest ancestor whose environment lacks our rank's variable. Shells and wrappers
// between the launcher and us have it already.
std::optional<LauncherProcess> launcher_process(Launcher launcher) {
  if (launcher == Launcher::none) return std::nullopt;
  const char* name = convention_of(launcher).on_node.number;
  const std::string ours = fmt::format("{}={}", name, variable(name).value_or(""));
  for (int pid = getppid(); pid > 0; pid = parent_of(pid)) {
    const auto text = [&](const char* file) {
      return read_system_file(fmt::format("/proc/{}/{}", pid, file)).value_or("");
    };
    std::vector<std::string> environment = split(text("environ"), '\0');
    std::erase(environment, "");
    if (std::ranges::count(environment, ours) > 0) continue;
    const std::string status = text("status");
    const std::optional<Numbers> cpus = parse_numbers(field_of(status, "Cpus_allowed_list:"));
    if (!cpus) break;
    return LauncherProcess{
        field_of(status, "Name:"), *cpus, std::move(environment),
        text("cmdline") +
            read_system_file(fmt::format("/proc/{}/cmdline", parent_of(pid))).value_or("")};
  }
  return std::nullopt;
}

bool is_wrapper(const std::string& name) {
  return is_one_of(name, {"env", "time", "timeout", "nice", "ionice", "chrt", "nohup", "stdbuf",
                          "prlimit", "setarch", "taskset", "numactl", "hwloc-bind"});
}

std::string launcher_in(const Command& command) {
  const auto stem = [](const std::string& word) {  // The stem of mpirun.mpich is mpirun.
    const std::filesystem::path file = std::filesystem::path(word).filename();
    return (file.native().starts_with("mpi") ? file.stem() : file).native();
  };
  const std::string first = stem(command[0]);
  const bool is_wrapped = is_wrapper(first) || is_one_of(first, {"uv", "conda", "accelkit"});
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i];
    if (i > 0 && command[i - 1] == "-m" &&
        is_one_of(word, {"torch.distributed.run", "torch.distributed.launch"}))
      return "torchrun";
    if (i > 0 && command[i - 1] == "-m" && word.starts_with("deepspeed.launcher."))
      return "deepspeed";
    const bool has_verb =
        i + 1 < command.size() && is_one_of(command[i + 1], {"run", "submit", "launch"});
    if ((i == 0 || is_wrapped) && has_verb && is_one_of(stem(word), {"flux", "accelerate"}))
      return stem(word) + ' ' + command[i + 1];
    if ((i == 0 || is_wrapped) &&
        is_one_of(stem(word),
                  {"torchrun", "mpirun", "mpiexec", "mpirun_rsh", "orterun", "prterun", "prun",
                   "oshrun", "srun", "aprun", "jsrun", "lrun", "deepspeed", "horovodrun"})) {
      return stem(word);
    }
  }
  return "";
}

}  // namespace accelkit::place
