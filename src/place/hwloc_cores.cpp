#include <algorithm>
#include <set>
#include <string_view>

#include "place/hwloc_objects.h"

namespace accelkit::place {
namespace {

// Efficiency cores reach at most 81% of the others' clock or capacity, and cores of one design
// differ by a few percent.
constexpr double slow_below = 0.85;

int index_above(hwloc_obj_t object, hwloc_obj_type_t type) {
  while (object != nullptr && object->type != type) object = object->parent;
  return object == nullptr ? -1 : static_cast<int>(object->logical_index);
}

// Returns the memory node with the lowest number. Others that serve the same cores are HBM, a GPU's
// memory or persistent memory, which the kernel numbers later.
hwloc_obj_t main_node(hwloc_obj_t holder) {
  hwloc_obj_t best = nullptr;
  for (hwloc_obj_t node = holder->memory_first_child; node != nullptr; node = node->next_sibling) {
    if (best == nullptr || node->os_index < best->os_index) best = node;
  }
  return best;
}

void add_memory(hwloc_topology_t topology, hwloc_obj_t object, Core& core) {
  while (object != nullptr && object->memory_arity == 0) object = object->parent;
  if (object == nullptr) return;
  hwloc_obj_t node = main_node(object);
  core.node = static_cast<int>(node->os_index);
  if (hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(topology), node->os_index) != 0 &&
      node->attr->numanode.local_memory > 0) {
    core.memory = core.node;
  }
}

std::optional<int> speed_of(hwloc_topology_t topology, int kind, std::string_view measure) {
  unsigned count = 0;
  hwloc_info_s* infos = nullptr;
  hwloc_cpukinds_get_info(topology, kind, nullptr, nullptr, &count, &infos, 0);
  const auto* info = std::ranges::find(infos, infos + count, measure, &hwloc_info_s::name);
  if (info == infos + count) return std::nullopt;
  // The other core types are IntelAtom and IntelLowPower.
  return parse_count(info->value).value_or(std::string_view(info->value) == "IntelCore" ? 2 : 1);
}

// Returns the slow kinds of core, judged by the first measure that all kinds have.
Numbers slow_kinds(hwloc_topology_t topology) {
  const int kinds = hwloc_cpukinds_get_nr(topology, 0);
  for (const char* measure : {"CoreType", "LinuxCapacity", "FrequencyMaxMHz"}) {
    std::vector<int> speeds;
    for (int kind = 0; kind < kinds; ++kind) {
      if (const auto speed = speed_of(topology, kind, measure)) speeds.push_back(*speed);
    }
    if (std::ssize(speeds) < kinds) continue;
    Numbers slow;
    for (int kind = 0; kind < kinds; ++kind) {
      if (speeds[kind] < slow_below * std::ranges::max(speeds)) slow.push_back(kind);
    }
    return slow;
  }
  return {};
}

Core core_at(hwloc_topology_t topology, hwloc_obj_t object, Numbers cpus, const Numbers& slow) {
  Core core{.cpus = std::move(cpus),
            .package = index_above(object, HWLOC_OBJ_PACKAGE),
            .l3 = index_above(object, HWLOC_OBJ_L3CACHE)};
  add_memory(topology, object, core);
  core.is_slow = contains(slow, hwloc_cpukinds_get_by_cpuset(topology, object->cpuset, 0));
  return core;
}

// A file may have been trimmed of its cores and PUs. A CPU that only a larger object's set names
// then counts as a core, since nothing says which CPUs share one.
void add_cores(hwloc_topology_t topology, hwloc_obj_t object, const Numbers& slow,
               std::set<int>& placed, std::vector<Core>& cores) {
  const bool is_core = object->type == HWLOC_OBJ_CORE;
  for (unsigned child = 0; !is_core && child < object->arity; ++child)
    add_cores(topology, object->children[child], slow, placed, cores);
  Numbers rest = numbers_in(object->cpuset);
  std::erase_if(rest, [&](int cpu) { return !placed.insert(cpu).second; });
  if (is_core && !rest.empty()) return cores.push_back(core_at(topology, object, rest, slow));
  for (const int cpu : rest) cores.push_back(core_at(topology, object, {cpu}, slow));
}

}  // namespace

Numbers numbers_in(hwloc_const_bitmap_t bitmap) {
  Numbers numbers;
  for (int i = hwloc_bitmap_first(bitmap); i >= 0 && i < max_number;
       i = hwloc_bitmap_next(bitmap, i))
    numbers.push_back(i);
  return numbers;
}

std::vector<Core> cores_in(hwloc_topology_t topology) {
  std::set<int> placed;
  std::vector<Core> cores;
  add_cores(topology, hwloc_get_root_obj(topology), slow_kinds(topology), placed, cores);
  return cores;
}

}  // namespace accelkit::place
