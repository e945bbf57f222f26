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
  if (options.gpu_mask.value_or(!is_training_launcher(launcher)))
    return options.one_gpu ? GpuChoice::one_each : GpuChoice::share;
  return ranks == 1 ? GpuChoice::share : GpuChoice::by_number;
}

// NCCL must keep all cards, since it knows the PCI tree and routes through other ranks' cards. On
// Slingshot it uses libfabric, as MPI does, so there the training launchers' ranks get no setting.
Variables nic_variables(const Machine& machine, const std::vector<int>& nics, Launcher launcher) {
  if (nics.empty() || nics.size() == machine.nics.size()) return {};
  const std::string& first = machine.nics[nics[0]].name;
  std::vector<std::string> names;
  for (const int nic : nics) names.push_back(machine.nics[nic].name);
  std::pair<std::string, std::string> setting("UCX_NET_DEVICES", join(names, ":1,") + ":1");
  if (first.starts_with("cxi")) {
    if (is_training_launcher(launcher)) return {};
    setting = {"FI_CXI_DEVICE_NAME", join(names, ",")};
  }
  return is_set(setting.first) ? Variables() : Variables{setting};
}

// These variables keep MVAPICH from binding the rank again in MPI_Init, to one core.
Variables variables_against_rebinding() {
  for (const std::string prefix : {"MV2_", "MVP_"}) {
    const auto has = [&](const char* name) { return is_set(prefix + name); };
    if (has("COMM_WORLD_LOCAL_RANK") && !has("ENABLE_AFFINITY") && !has("CPU_MAPPING") &&
        !has("CPU_BINDING_POLICY") && !has("CPU_BINDING_LEVEL"))
      return {{prefix + "ENABLE_AFFINITY", "0"}};
  }
  return {};
}

void add_mask(const Machine& machine, const std::vector<int>& gpus, GpuChoice choice,
              Placement& placement) {
  if (choice == GpuChoice::by_number || gpus.size() == machine.gpus.size()) return;
  placement.is_masked = true;
  const Variables mask = mask_variables(machine, gpus);
  placement.variables.insert(placement.variables.begin(), mask.begin(), mask.end());
}

Placement placement_of(const Machine& machine, const Share& share, GpuChoice choice,
                       Launcher launcher, const PlacementOptions& options) {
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
  add_mask(machine, share.gpus, choice, placement);
  if (options.nic_bind) append(placement.variables, nic_variables(machine, share.nics, launcher));
  if (options.cpu_bind) append(placement.variables, variables_against_rebinding());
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

// Returns this rank's part of the devices in `machine`, which are those that its GPU sharers see
// too.
Share devices_among_sharers(const Machine& machine, const LocalRank& rank,
                            const Allowance& allowance, GpuChoice choice) {
  const GpuSharers& sharers = allowance.gpu_sharers;
  const std::vector<Numbers>& known =
      sharers.count == rank.count ? allowance.others_cpus : sharers.cpus;
  return plan_devices(
      machine, known.empty() ? std::vector(sharers.count, allowance.cpus) : known,
      sharers.count == 1 && rank.count > 1 ? GpuChoice::share : choice)[sharers.own_index];
}

Placement place_on_own_cpus(Machine machine, const LocalRank& rank, const Allowance& allowance,
                            const PlacementOptions& options) {
  const bool knows_others = !allowance.others_cpus.empty();
  const Numbers own = knows_others
                          ? part_of_given(machine, allowance.others_cpus, rank.number, options)
                          : part_of_given(machine, {allowance.cpus}, 0, options);
  machine.gpus = allowance.gpus;
  // All cores count as usable here, because each rank may have a cpuset of its own and all must put
  // the GPUs in one order.
  for (Core& core : machine.cores) core.is_usable = true;
  const GpuChoice choice = gpu_choice(rank.launcher, rank.count, options);
  Share share = plan_devices(machine, {own}, GpuChoice::share)[0];
  const Share dealt = devices_among_sharers(machine, rank, allowance, choice);
  share.gpus = dealt.gpus;
  // Unless all ranks' GPUs are known, nothing would keep the load on the network cards even.
  share.nics = allowance.gpu_sharers.count == rank.count ? dealt.nics : std::vector<int>();
  Placement placement = placement_of(machine, share, choice, rank.launcher, options);
  placement.threads = std::max(1, placement.threads / allowance.sharers);
  return placement;
}

// The ranks see different GPUs, so their common plan of cores cannot depend on which are visible. A
// wrapper that hides GPUs mostly assigns them in order, but Slurm and jsrun may also close the
// other ranks' devices.
Placement place_with_own_gpus(Machine machine, const LocalRank& rank, const Allowance& allowance,
                              PlacementOptions options) {
  const GpuChoice choice = gpu_choice(rank.launcher, rank.count, options);
  if (rank.launcher == Launcher::slurm || rank.launcher == Launcher::jsrun) machine.gpus.clear();
  options.gpu_mask = options.nic_bind = false;
  Placement placement =
      plan_node(machine, rank.count, rank.launcher, options).placements[rank.number];
  machine.gpus = allowance.gpus;
  add_mask(machine, devices_among_sharers(machine, rank, allowance, choice).gpus, choice,
           placement);
  return placement;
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
    node.placements.push_back(placement_of(machine, share, choice, launcher, options));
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
  if (allowance.gpu_sharers.count < rank.count)
    return place_with_own_gpus(std::move(machine), rank, allowance, options);
  machine.gpus = allowance.gpus;
  return plan_node(std::move(machine), rank.count, rank.launcher, options).placements[rank.number];
}

}  // namespace accelkit::place
