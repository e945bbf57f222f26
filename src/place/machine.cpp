#include "place/machine.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"

namespace accelkit::place {
namespace {

bool has_any(const Core& core, const Numbers& cpus) {
  return std::ranges::any_of(core.cpus, [&](int cpu) { return contains(cpus, cpu); });
}

int Core::* domain_named(const std::string& name) {
  if (name == "l3") return &Core::l3;
  if (name == "numa") return &Core::node;
  return name == "package" ? &Core::package : nullptr;
}

}  // namespace

CoreList usable_cores(const Machine& machine) {
  CoreList cores;
  for (int i = 0; i < std::ssize(machine.cores); ++i) {
    if (machine.cores[i].is_usable) cores.push_back(i);
  }
  return cores;
}

Numbers usable_cpus(const Machine& machine) {
  std::vector<int> cpus;
  for (const Core& core : machine.cores) {
    if (core.is_usable) cpus.insert(cpus.end(), core.cpus.begin(), core.cpus.end());
  }
  return as_set(std::move(cpus));
}

void restrict_to(Machine& machine, const Numbers& cpus) {
  for (Core& core : machine.cores) {
    core.is_usable = core.is_usable && has_any(core, cpus);
    if (core.is_usable) core.cpus = intersection(core.cpus, cpus);
  }
}

void reserve(Machine& machine, const std::string& what) {
  if (int Core::* domain = domain_named(what)) {
    std::set<int> seen;
    for (Core& core : machine.cores) {
      if (seen.insert(core.*domain).second) core.is_usable = false;
    }
  } else if (const std::optional<Numbers> cpus = parse_numbers(what)) {
    for (Core& core : machine.cores) core.is_usable = core.is_usable && !has_any(core, *cpus);
  } else {
    throw UsageError("--reserve takes CPUs, as in 0,52, or one of l3, numa and package; not '{}'",
                     what);
  }
}

std::vector<Distance> distances_from(const Machine& machine, const Numbers& cpus) {
  std::vector<Distance> distances(machine.cores.size(), Distance::far);
  std::set<int> nodes;
  std::set<int> packages;
  for (size_t i = 0; i < machine.cores.size(); ++i) {
    if (!cpus.empty() && !has_any(machine.cores[i], cpus)) continue;
    distances[i] = Distance::beside;
    nodes.insert(machine.cores[i].node);
    packages.insert(machine.cores[i].package);
  }
  for (size_t i = 0; i < machine.cores.size(); ++i) {
    if (distances[i] == Distance::beside) continue;
    if (nodes.contains(machine.cores[i].node)) {
      distances[i] = Distance::same_node;
    } else if (packages.contains(machine.cores[i].package)) {
      distances[i] = Distance::same_package;
    }
  }
  return distances;
}

CoreList home_of(const Machine& machine, const Slot& slot) {
  const std::vector<Distance> distances = distances_from(machine, slot.near_cpus);
  CoreList cores = usable_cores(machine);
  Distance least = Distance::far;
  for (const int core : cores) least = std::min(least, distances[core]);
  std::erase_if(cores, [&](int core) { return distances[core] > least; });
  return cores;
}

int separation(const Core& a, const Core& b) {
  return a.package != b.package ? 3 : (a.node != b.node ? 1 : 0) + (a.l3 != b.l3 ? 1 : 0);
}

std::string_view vendor_name(Vendor vendor) {
  constexpr std::array<std::string_view, 4> names{"NVIDIA", "AMD", "Intel", "Ascend"};
  return names[static_cast<size_t>(vendor)];
}

}  // namespace accelkit::place
