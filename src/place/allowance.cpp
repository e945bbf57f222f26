#include "place/allowance.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/system_files.h"
#include "base/text.h"
#include "place/gpu_numbers.h"
#include "place/gpu_sharers.h"

namespace accelkit::place {
namespace {

bool mentions(std::string text, std::initializer_list<std::string_view> words) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return tolower(c); });
  return std::ranges::any_of(words,
                             [&](auto word) { return text.find(word) != std::string::npos; });
}

// Returns Open MPI's settings, each as NAME=VALUE. Open MPI 4 passes its options on to the ranks as
// variables. Version 5 does not, so the launcher's own command line and environment are read too.
std::vector<std::string> open_mpi_settings(const LauncherProcess& process) {
  std::vector<std::string> settings = process.environment;
  for (char** entry = environ; *entry != nullptr; ++entry) settings.emplace_back(*entry);
  std::erase_if(settings, [](const std::string& entry) {
    return !entry.starts_with("OMPI_MCA_") && !entry.starts_with("PRTE_MCA_");
  });
  const std::vector<std::string> words = split(process.command_line, '\0');
  for (size_t i = 1; i + 1 < words.size() && !words[i].ends_with("accelkit"); ++i) {
    if (words[i].starts_with('-') || words[i - 1].ends_with("mca"))
      settings.push_back(words[i] + '=' + words[i + 1]);
  }
  return settings;
}

// Returns whether a setting asks for a binding. The spellings of its name differ in dashes and
// underscores.
bool is_open_mpi_binding(const std::string& setting) {
  std::string name = setting.substr(0, setting.find('='));
  const std::string value = setting.substr(name.size());
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  if (mentions(name, {"mapby", "mappingpolicy", "ppr", "basepattern"})) {
    return mentions(value, {"pe=", "pe-list", "rankfile", "hwthread", "core", "cache", "numa",
                            "socket", "package"});
  }
  return mentions(name, {"bindto", "bindingpolicy", "cpuset", "cpulist", "slotlist", "cpusper",
                         "rankfile", "bycore", "persocket"});
}

// By default, Open MPI binds a rank to one core, or to whole NUMA nodes.
bool looks_like_open_mpis_default(const Machine& machine, const Numbers& cpus) {
  const std::vector<Distance> distances = distances_from(machine, cpus);
  const CoreList usable = usable_cores(machine);
  const auto count = [&](Distance distance) {
    return std::ranges::count(usable, distance, [&](int core) { return distances[core]; });
  };
  return count(Distance::beside) == 1 || count(Distance::same_node) == 0;
}

// Returns each task's CPUs, from masks such as "0x00FF,0xFF00" or from CPU numbers. Slurm repeats a
// list that is too short.
std::vector<Numbers> slurm_bindings(int tasks) {
  const std::vector<std::string> entries = split(variable("SLURM_CPU_BIND_LIST").value_or(""), ',');
  const bool are_masks = variable("SLURM_CPU_BIND_TYPE").value_or("").ends_with("mask_cpu:");
  std::vector<Numbers> bindings(tasks);
  for (int task = 0; task < tasks; ++task) {
    const std::string& entry = entries[task % entries.size()];
    if (!are_masks) bindings[task] = parse_numbers(entry).value_or(Numbers());
    for (int bit = 0; are_masks && bit < 4 * std::ssize(entry); ++bit) {
      const std::optional<int> digit = parse_count(entry.substr(entry.size() - 1 - bit / 4, 1), 16);
      if ((digit.value_or(0) >> bit % 4 & 1) != 0) bindings[task].push_back(bit);
    }
  }
  return bindings;
}

// Returns the CPUs that the node's ranks have between them. jsrun confines each resource set to a
// cpuset of its own, so what one rank may use says nothing about the others.
Numbers common_cpus(const LocalRank& rank, Machine machine,
                    const std::optional<LauncherProcess>& process) {
  if (rank.launcher != Launcher::jsrun)
    return process ? intersection(process->cpus, usable_cpus(machine)) : usable_cpus(machine);
  for (Core& core : machine.cores) core.is_usable = true;
  return usable_cpus(machine);
}

void add_cpus(const LocalRank& rank, const Machine& machine,
              const std::optional<LauncherProcess>& process, Allowance& allowance) {
  if (rank.launcher == Launcher::slurm) {
    std::vector<Numbers> bindings = slurm_bindings(rank.count);
    if (bindings[rank.number] == allowance.cpus) {
      allowance.are_cpus_own = std::ranges::count(bindings, allowance.cpus) < rank.count;
      allowance.others_cpus = std::move(bindings);
      return;
    }
  }
  const Numbers pool = common_cpus(rank, machine, process);
  if (pool.empty() || intersection(pool, allowance.cpus) == pool) return;
  if (rank.launcher == Launcher::open_mpi && process &&
      std::ranges::none_of(open_mpi_settings(*process), is_open_mpi_binding) &&
      looks_like_open_mpis_default(machine, allowance.cpus)) {
    allowance.cpus = pool;
    return;
  }
  allowance.are_cpus_own = true;
  allowance.sharers =
      std::max<int>(1, (rank.count * allowance.cpus.size() + pool.size() / 2) / pool.size());
}

std::optional<double> quota_in(const std::string& folder) {
  std::vector<std::string> words = split(read_system_file(folder + "/cpu.max").value_or(""), ' ');
  if (words.size() != 2) {
    words = {read_system_file(folder + "/cpu.cfs_quota_us").value_or(""),
             read_system_file(folder + "/cpu.cfs_period_us").value_or("")};
  }
  const std::optional<int> time = parse_count(words[0]);
  const std::optional<int> period = parse_count(words[1]);
  return time && period > 0 ? std::optional(1.0 * *time / *period) : std::nullopt;
}

}  // namespace

std::string placed_value(const LocalRank& rank) {
  return fmt::format("{}/{}", rank.number, rank.count);
}

Allowance allowance_of(const LocalRank& rank, const Machine& machine, bool must_divide_gpus) {
  Allowance allowance{.cpus = own_cpus(),
                      .gpus = visible_gpus(machine.gpus),
                      .gpu_sharers = {rank.count, rank.number}};
  const std::optional<LauncherProcess> process = launcher_process(rank.launcher);
  const std::string mark = fmt::format("{}={}", placed_variable, placed_value(rank));
  // If the launcher has the same mark, it was set for a rank of an outer launcher and not for this
  // one.
  if (variable(placed_variable) == placed_value(rank) &&
      !(process && std::ranges::count(process->environment, mark) > 0)) {
    allowance.are_cpus_own = true;
    allowance.gpu_sharers = {};
  } else if (rank.launcher != Launcher::none) {
    add_cpus(rank, machine, process, allowance);
    allowance.gpu_sharers = sharers_of_gpus(rank, machine, process, allowance, must_divide_gpus);
  }
  return allowance;
}

Numbers own_cpus() {
  std::vector<cpu_set_t> mask(max_number / CPU_SETSIZE);
  const size_t bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, mask.data()) < 0)
    throw Error("cannot read our CPUs: {}", errno_text());
  Numbers cpus;
  for (int cpu = 0, count = CPU_COUNT_S(bytes, mask.data()); std::ssize(cpus) < count; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

// The lowest limit of our cgroup and its ancestors counts. A container may mount our cgroup in an
// ancestor's place.
std::optional<double> cpu_quota() {
  const std::string root = variable("HWLOC_FSROOT").value_or("");
  std::optional<double> least;
  for (const std::string& line :
       split(read_system_file(root + "/proc/self/cgroup").value_or(""), '\n')) {
    const std::vector<std::string> fields =
        split(line, ':');  // A line is "0::/path" in cgroup v2, or "3:cpu,cpuacct:/path" in v1.
    if (fields.size() < 3 ||
        (!fields[1].empty() && std::ranges::count(split(fields[1], ','), "cpu") == 0))
      continue;
    std::filesystem::path folder =
        fmt::format("{}/sys/fs/cgroup/{}", root, fields[1].empty() ? "" : "cpu");
    for (const std::string& step :
         split(line.substr(fields[0].size() + fields[1].size() + 2), '/')) {
      folder /= step;
      if (const auto quota = quota_in(folder)) least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

}  // namespace accelkit::place
