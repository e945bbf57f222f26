#include "place/plan.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "place/core_shares.h"
#include "place/gpu_shares.h"
#include "place/nic_shares.h"

namespace accelkit::place {
namespace {

std::vector<CoreList> homes_of(const Machine& machine, const GpuShares& shares) {
  std::vector<CoreList> gpu_homes;
  for (const Gpu& gpu : machine.gpus) gpu_homes.push_back(home_of(machine, gpu.slot));
  const CoreList anywhere = usable_cores(machine);
  std::vector<CoreList> homes;
  for (const std::vector<int>& gpus : shares) {
    CoreList home;
    for (const int gpu : gpus)
      home.insert(home.end(), gpu_homes[gpu].begin(), gpu_homes[gpu].end());
    if (gpus.empty()) home = anywhere;
    homes.push_back(as_set(std::move(home)));
  }
  return homes;
}

// Ranks that share a core get a hardware thread each, while there are enough.
void add_cpus(const Machine& machine, Plan& plan) {
  std::vector<std::vector<Share*>> users(machine.cores.size());
  for (Share& share : plan) {
    for (const int core : share.cores) users[core].push_back(&share);
  }
  for (size_t core = 0; core < users.size(); ++core) {
    const Numbers& cpus = machine.cores[core].cpus;
    const size_t count = users[core].size();
    for (size_t i = 0; i < count; ++i) {
      const size_t first = count > cpus.size() ? 0 : cpus.size() * i / count;
      const size_t end = count > cpus.size() ? cpus.size() : cpus.size() * (i + 1) / count;
      Numbers& own = users[core][i]->cpus;
      own.insert(own.end(), cpus.begin() + first, cpus.begin() + end);
    }
  }
  for (Share& share : plan) std::ranges::sort(share.cpus);
}

void add_memory_and_nics(const Machine& machine, Plan& plan) {
  for (Share& share : plan) {
    for (const int core : share.cores) {
      if (machine.cores[core].memory >= 0) share.memory.push_back(machine.cores[core].memory);
    }
    share.memory = as_set(std::move(share.memory));
  }
  add_nics(machine, plan);
}

}  // namespace

Plan make_plan(const Machine& machine, int ranks, GpuChoice choice) {
  if (usable_cores(machine).empty()) throw Error("no core is left to run on; reserve fewer");
  const GpuShares gpus = deal_gpus(machine, ranks, choice);
  const std::vector<CoreList> cores = deal_cores(machine, homes_of(machine, gpus));
  Plan plan(ranks);
  for (int rank = 0; rank < ranks; ++rank) plan[rank] = {.cores = cores[rank], .gpus = gpus[rank]};
  add_cpus(machine, plan);
  add_memory_and_nics(machine, plan);
  return plan;
}

Plan plan_devices(const Machine& machine, const std::vector<Numbers>& cpus, GpuChoice choice) {
  Plan plan(cpus.size());
  for (size_t rank = 0; rank < plan.size(); ++rank) {
    plan[rank].cpus = cpus[rank];
    for (int core = 0; core < std::ssize(machine.cores); ++core) {
      if (!intersection(machine.cores[core].cpus, cpus[rank]).empty())
        plan[rank].cores.push_back(core);
    }
  }
  // The shares of GPUs are in the machine's order, so the ranks take them in the order of their
  // cores.
  std::vector<int> order(plan.size());
  std::iota(order.begin(), order.end(), 0);
  if (choice != GpuChoice::by_number)
    std::ranges::stable_sort(order, {}, [&](int rank) -> const auto& { return plan[rank].cores; });
  const GpuShares gpus = deal_gpus(machine, static_cast<int>(plan.size()), choice);
  for (size_t i = 0; i < order.size(); ++i) plan[order[i]].gpus = gpus[i];
  add_memory_and_nics(machine, plan);
  return plan;
}

}  // namespace accelkit::place
