#include "place/nic_shares.h"

#include <algorithm>

namespace accelkit::place {
namespace {

// Where a rank's traffic comes from.
struct Source {
  Share* share;
  const Slot* gpu;  // This is null if the traffic comes from the rank's cores.
  CoreList cores;
};

std::vector<Source> sources_of(const Machine& machine, Plan& plan) {
  std::vector<CoreList> homes;
  for (const Gpu& gpu : machine.gpus) homes.push_back(home_of(machine, gpu.slot));
  std::vector<Source> sources;
  for (Share& share : plan) {
    if (share.gpus.empty()) sources.push_back({&share, nullptr, share.cores});
    for (const int gpu : share.gpus)
      sources.push_back({&share, &machine.gpus[gpu].slot, homes[gpu]});
  }
  return sources;
}

// The cost of a path to a network card, where less is nearer. Shared PCI switches count first,
// because traffic that turns at one never reaches the CPU.
using Path = std::pair<ptrdiff_t, Distance>;

Path path_between(const Source& source, const Nic& nic, const std::vector<Distance>& from_nic) {
  Distance distance = Distance::far;
  for (const int core : source.cores) distance = std::min(distance, from_nic[core]);
  if (source.gpu == nullptr) return {0, distance};
  const std::vector<std::string>& bridges = nic.slot.bridges;
  return {bridges.begin() - std::ranges::mismatch(bridges, source.gpu->bridges).in1, distance};
}

}  // namespace

void add_nics(const Machine& machine, Plan& plan) {
  if (machine.nics.empty()) return;
  const std::vector<Source> sources = sources_of(machine, plan);
  std::vector<std::vector<Distance>> distances;
  std::vector<int> nics;
  for (const Nic& nic : machine.nics) {
    nics.push_back(std::ssize(distances));
    distances.push_back(distances_from(machine, nic.slot.near_cpus));
  }
  const auto path = [&](const Source& source, int nic) {
    return path_between(source, machine.nics[nic], distances[nic]);
  };
  std::vector<int> loads(nics.size());
  const auto connect = [&](const Source& source, int nic) {
    if (path(source, nic).second == Distance::far) return;
    source.share->nics.push_back(nic);
    ++loads[nic];
  };

  for (const Source& source : sources) {
    connect(source, std::ranges::min(nics, {}, [&](int nic) {
              return std::pair(path(source, nic), loads[nic]);
            }));
  }
  // A card that no rank chose would be lost to the job, so it goes to a source that has no nearer
  // card.
  for (const int nic : nics) {
    if (loads[nic] > 0) continue;
    const Source& source = *std::ranges::min_element(sources, {}, [&](const Source& one) {
      return std::pair(path(one, nic), one.share->nics.size());
    });
    if (std::ranges::none_of(
            nics, [&](int other) { return path(source, other).second < path(source, nic).second; }))
      connect(source, nic);
  }
  for (Share& share : plan) share.nics = as_set(std::move(share.nics));
}

}  // namespace accelkit::place
