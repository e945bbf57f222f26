#include "place/gpu_sharers.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "place/gpu_numbers.h"

namespace accelkit::place {
namespace {

GpuSharers all_ranks(const LocalRank& rank) {
  return {rank.count, rank.number, {}};
}

GpuSharers ranks_where(const LocalRank& rank, const Allowance& allowance,
                       const std::function<bool(int)>& shares_list) {
  GpuSharers sharers{.count = 0};
  for (int other = 0; other < rank.count; ++other) {
    if (other != rank.number && !shares_list(other)) continue;
    if (other == rank.number) sharers.own_index = sharers.count;
    ++sharers.count;
    if (!allowance.others_cpus.empty()) sharers.cpus.push_back(allowance.others_cpus[other]);
  }
  return sharers;
}

// Finds the sharers when ranks were spread evenly over lists of equal length, with `total` GPUs in
// all. They may have been spread in blocks or round robin. Shifting by one at each common multiple
// of the two counts gives the sharers of a list different indexes in both cases.
GpuSharers even_group(const LocalRank& rank, const Machine& machine,
                      const std::vector<Gpu>& visible, int total) {
  const int length = static_cast<int>(visible.size());
  const int lists = std::clamp((total + length - 1) / length, 1, rank.count);
  const int count = (rank.count + lists - 1) / lists;
  if (lists == 1) return all_ranks(rank);
  const int period = std::lcm(lists, count);
  // This is the same for all sharers, and makes the indexes of a block start at 0.
  const auto first = std::ranges::find(machine.gpus, visible[0].entry, &Gpu::entry);
  const int offset = static_cast<int>(first - machine.gpus.begin()) / length * count / period;
  return {count, (rank.number + rank.number / period + count - offset % count) % count};
}

// Returns the binding that slurmd applied, such as "gres/gpu:verbose,closest", whichever option of
// srun or sbatch asked for it. It is empty if the tasks are not bound to GPUs.
std::string slurm_gpu_binding() {
  std::string bindings = variable("SLURMD_TRES_BIND").value_or("");
  std::ranges::replace(bindings, ';', '+');
  for (const std::string& binding : split(bindings, '+')) {
    if (binding.find("gpu") != std::string::npos && !binding.ends_with("none")) return binding;
  }
  return "";
}

// The masks are a list such as "0x0f*4,0xf0*4". Slurm uses a short list again from its start.
GpuSharers with_same_mask(const LocalRank& rank, const Allowance& allowance,
                          const std::string& list) {
  std::vector<std::string> masks;
  for (const std::string& entry : split(list, ',')) {
    const std::vector<std::string> parts = split(entry, '*');
    std::string mask = folded(parts[0]);
    mask.erase(0, mask.find_first_not_of("0x"));
    const int repeats = parts.size() > 1 ? parse_count(parts[1]).value_or(1) : 1;
    if (std::ssize(masks) < rank.count)
      masks.insert(masks.end(), std::clamp(repeats, 1, rank.count), mask);
  }
  return ranks_where(rank, allowance, [&](int other) {
    return masks[other % masks.size()] == masks[rank.number % masks.size()];
  });
}

// Returns the CPUs of every package that has one of these CPUs.
Numbers packages_around(const Machine& machine, const Numbers& cpus) {
  std::set<int> packages;
  for (const Core& core : machine.cores) {
    if (!intersection(core.cpus, cpus).empty()) packages.insert(core.package);
  }
  std::vector<int> all;
  for (const Core& core : machine.cores) {
    if (packages.contains(core.package)) append(all, core.cpus);
  }
  return as_set(std::move(all));
}

// --gpu-bind=closest gives a task every GPU whose cores in gres.conf include one of the task's.
// Those cores are a package, or a NUMA node where there are more lists than packages.
GpuSharers with_same_closest(const LocalRank& rank, const Machine& machine,
                             const Allowance& allowance, int total) {
  Numbers home;
  for (const Gpu& gpu : allowance.gpus) append(home, gpu.slot.near_cpus);
  home = as_set(std::move(home));
  const auto is_at_home = [&](int task) {
    return !allowance.others_cpus.empty() &&
           !intersection(home, allowance.others_cpus[task]).empty();
  };
  std::set<int> packages;
  for (const Core& core : machine.cores) packages.insert(core.package);
  if (std::ssize(allowance.gpus) * std::ssize(packages) >= total || !is_at_home(rank.number))
    home = packages_around(machine, home);
  return is_at_home(rank.number) ? ranks_where(rank, allowance, is_at_home)
                                 : even_group(rank, machine, allowance.gpus, total);
}

// Returns nothing unless Slurm has bound the tasks in a way that can give several of them one list.
std::optional<GpuSharers> slurm_sharers(const LocalRank& rank, const Machine& machine,
                                        const Allowance& allowance, const std::string& binding) {
  constexpr std::string_view masks_key = "mask_gpu:";
  if (const size_t masks = binding.find(masks_key); masks != std::string::npos)
    return with_same_mask(rank, allowance, binding.substr(masks + masks_key.size()));
  if (!binding.ends_with("closest")) return std::nullopt;
  const int total = parse_count(variable("SLURM_GPUS_ON_NODE").value_or(""))
                        .value_or(std::ssize(machine.gpus) + machine.closed_gpus);
  if (std::ssize(allowance.gpus) >= total) return all_ranks(rank);
  return with_same_closest(rank, machine, allowance, total);
}

bool gives_to_all(const LauncherProcess& process, const std::string& name) {
  const std::vector<std::string> words = split(process.command_line, '\0');
  const auto passes_it = [&](const std::string& option, const std::string& value) {
    return (option == "-x" || option == "-genv" || option == "-env") && value.starts_with(name);
  };
  return std::ranges::adjacent_find(words, passes_it) != words.end() ||
         std::ranges::count(process.environment, name + '=' + variable(name).value_or("")) > 0;
}

bool is_known_to_be_common(const LocalRank& rank, const Machine& machine,
                           const std::optional<LauncherProcess>& process,
                           const std::vector<Gpu>& visible) {
  if (visible.empty() || visible.size() == machine.gpus.size()) return true;
  if (const auto of_step = parse_count(variable("SLURM_GPUS_ON_NODE").value_or("")))
    if (std::ssize(visible) >= *of_step) return true;
  if (process && std::ranges::all_of(inherited_lists(visible[0].vendor), [&](const auto& name) {
        return gives_to_all(*process, name);
      }))
    return true;
  // Flux shows each task all the GPUs that the job has on the node, unless it is told otherwise.
  // DeepSpeed sets one list for all, and so must anyone whose ranks index it by their number.
  return (rank.launcher == Launcher::flux || is_training_launcher(rank.launcher)) &&
         std::ssize(visible) >= rank.count;
}

}  // namespace

GpuSharers sharers_of_gpus(const LocalRank& rank, const Machine& machine,
                           const std::optional<LauncherProcess>& process,
                           const Allowance& allowance, bool must_divide) {
  const std::vector<Gpu>& visible = allowance.gpus;
  const int length = static_cast<int>(visible.size());
  const std::string binding = rank.launcher == Launcher::slurm ? slurm_gpu_binding() : "";
  if (!binding.empty() && length > 1) {
    if (auto sharers = slurm_sharers(rank, machine, allowance, binding)) return *sharers;
  }
  if (must_divide && length > 1) return all_ranks(rank);
  if (!binding.empty()) return {};
  // jsrun gives each resource set its own GPUs, and may close the others' devices.
  if (rank.launcher == Launcher::jsrun && length > 0)
    return even_group(rank, machine, visible, std::ssize(machine.gpus) + machine.closed_gpus);
  if (is_known_to_be_common(rank, machine, process, visible)) return all_ranks(rank);

  // The list was set after the launch. It is this rank's alone if there are enough GPUs for that.
  const int total = static_cast<int>(machine.gpus.size());
  if (length == 1 || length * rank.count <= total) return {};
  // A wrapper may give each package's ranks that package's GPUs. Where the ranks fill the node
  // evenly, dividing on that assumption also loads a list evenly that all of them have.
  if (rank.launcher != Launcher::flux && total % length == 0 && rank.count % total == 0)
    return even_group(rank, machine, visible, total);
  return all_ranks(rank);
}

}  // namespace accelkit::place
