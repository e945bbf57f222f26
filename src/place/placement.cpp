#include "place/placement.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "place/allowance.h"
#include "place/gpu_numbers.h"
#include "place/topology.h"

namespace accelkit::place {
namespace {

GpuChoice gpu_choice(Launcher launcher, int ranks, const PlacementOptions& options) {
  if (options.gpu_mask.value_or(launcher != Launcher::torchrun))
    return options.one_gpu ? GpuChoice::one_each : GpuChoice::share;
  return ranks == 1 ? GpuChoice::share : GpuChoice::by_number;
}

// NCCL is left to itself: it knows the PCI tree, and routes through other ranks' cards.
Variables nic_variables(const Machine& machine, const std::vector<int>& nics) {
  if (nics.empty() || nics.size() == machine.nics.size()) return {};
  const std::string& first = machine.nics[nics[0]].name;
  std::vector<std::string> names;
  for (const int nic : nics) names.push_back(machine.nics[nic].name);
  std::pair<std::string, std::string> setting("UCX_NET_DEVICES", join(names, ":1,") + ":1");
  if (first.starts_with("cxi")) setting = {"FI_CXI_DEVICE_NAME", join(names, ",")};
  return is_set(setting.first) ? Variables() : Variables{setting};
}

// MVAPICH would bind the rank again in MPI_Init, to one core.
Variables binding_keepers() {
  for (const std::string prefix : {"MV2_", "MVP_"}) {
    const auto has = [&](const char* name) { return is_set(prefix + name); };
    if (has("COMM_WORLD_LOCAL_RANK") && !has("ENABLE_AFFINITY") && !has("CPU_MAPPING") &&
        !has("CPU_BINDING_POLICY") && !has("CPU_BINDING_LEVEL"))
      return {{prefix + "ENABLE_AFFINITY", "0"}};
  }
  return {};
}

Placement placement_of(const Machine& machine, const Share& share, GpuChoice choice,
                       const PlacementOptions& options) {
  Placement placement{.threads = std::max<int>(1, std::ssize(share.cores))};
  if (options.cpu_bind) {
    placement.cpus = share.cpus;
    if (!options.smt) {
      placement.cpus.clear();
      for (const int core : share.cores)
        placement.cpus.push_back(intersection(machine.cores[core].cpus, share.cpus).at(0));
      std::ranges::sort(placement.cpus);
    }
    const bool has_other_memory = std::ranges::any_of(
        machine.cores, [&](const Core& core) { return core.memory != machine.cores[0].memory; });
    if (has_other_memory) placement.memory = share.memory;
  }
  if (options.memory != MemoryPolicy::preferred) placement.memory = share.memory;
  placement.is_masked = choice != GpuChoice::by_number && share.gpus.size() < machine.gpus.size();
  if (placement.is_masked) placement.variables = mask_variables(machine, share.gpus);
  if (options.nic_bind) append(placement.variables, nic_variables(machine, share.nics));
  if (options.cpu_bind) append(placement.variables, binding_keepers());
  return placement;
}

// Ranks that were given the same CPUs divide them. Reserving never leaves a rank with none.
Numbers part_of_given(const Machine& machine, const std::vector<Numbers>& given, int own_rank,
                      const PlacementOptions& options) {
  Machine part{.cores = machine.cores};
  restrict_to(part, given[own_rank]);
  Machine without_reserved = part;
  if (!options.reserve.empty()) reserve(without_reserved, options.reserve);
  const Plan plan = make_plan(usable_cores(without_reserved).empty() ? part : without_reserved,
                              std::ranges::count(given, given[own_rank]), GpuChoice::share);
  return plan[std::count(given.begin(), given.begin() + own_rank, given[own_rank])].cpus;
}

Placement place_on_own_cpus(Machine machine, const LocalRank& rank, const Allowance& allowance,
                            const PlacementOptions& options) {
  const bool knows_others = !allowance.others_cpus.empty();
  const Numbers own = knows_others
                          ? part_of_given(machine, allowance.others_cpus, rank.number, options)
                          : part_of_given(machine, {allowance.cpus}, 0, options);
  machine.gpus = allowance.gpus;
  // Each rank may have a cpuset of its own, and all must put the GPUs in one order.
  for (Core& core : machine.cores) core.is_usable = true;
  const GpuChoice choice = gpu_choice(rank.launcher, rank.count, options);
  Share share = plan_devices(machine, {own}, GpuChoice::share)[0];
  if (!allowance.are_gpus_own) {
    const Share dealt =
        plan_devices(machine, knows_others ? allowance.others_cpus : std::vector(rank.count, own),
                     choice)[rank.number];
    share.gpus = dealt.gpus;
    share.nics = dealt.nics;
  } else {
    share.nics.clear();  // the others' are not known, so nothing would keep the load even
  }
  Placement placement = placement_of(machine, share, choice, options);
  placement.threads = std::max(1, placement.threads / allowance.sharers);
  return placement;
}

// The ranks see different GPUs, so their common plan cannot rest on those. A wrapper that hides
// some mostly deals them out in order; Slurm may also close the others' devices.
Placement place_with_own_gpus(Machine machine, const LocalRank& rank, PlacementOptions options) {
  if (rank.launcher == Launcher::slurm) machine.gpus.clear();
  options.gpu_mask = options.nic_bind = false;
  return plan_node(std::move(machine), rank.count, rank.launcher, options).placements[rank.number];
}

}  // namespace

NodePlan plan_node(Machine machine, int ranks, Launcher launcher, const PlacementOptions& options) {
  if (!options.reserve.empty()) {
    Machine rest = machine;
    reserve(rest, options.reserve);
    if (!options.reserve_only_spare || std::ssize(usable_cores(rest)) >= ranks)
      machine = std::move(rest);
  }
  const GpuChoice choice = gpu_choice(launcher, ranks, options);
  NodePlan node{.plan = make_plan(machine, ranks, choice)};
  const int even_share = std::max<int>(1, std::ssize(usable_cores(machine)) / ranks);
  for (const Share& share : node.plan) {
    node.placements.push_back(placement_of(machine, share, choice, options));
    if (!options.cpu_bind) node.placements.back().threads = even_share;
  }
  node.machine = std::move(machine);
  return node;
}

Machine allowed_machine() {
  Machine machine = this_machine();
  restrict_to(machine, own_cpus());
  machine.gpus = visible_gpus(machine.gpus);
  return machine;
}

void undo_default_binding(const LocalRank& rank) {
  if (rank.launcher == Launcher::open_mpi)
    apply({.cpus = allowance_of(rank, this_machine()).cpus}, MemoryPolicy::off);
}

Placement place_rank(Machine machine, const LocalRank& rank, const PlacementOptions& options) {
  const Allowance allowance =
      allowance_of(rank, machine, options.gpu_mask == true && !options.one_gpu);
  if (allowance.are_cpus_own)
    return place_on_own_cpus(std::move(machine), rank, allowance, options);
  restrict_to(machine, allowance.cpus);
  if (allowance.are_gpus_own) return place_with_own_gpus(std::move(machine), rank, options);
  machine.gpus = allowance.gpus;
  return plan_node(std::move(machine), rank.count, rank.launcher, options).placements[rank.number];
}

}  // namespace accelkit::place
