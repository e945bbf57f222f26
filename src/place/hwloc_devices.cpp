#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "place/gpu_numbers.h"
#include "place/hwloc_objects.h"

namespace accelkit::place {
namespace {

constexpr int ethernet_kind = 0x0200;

PciDevice describe(hwloc_topology_t topology, hwloc_obj_t object) {
  const auto& pci = object->attr->pcidev;
  PciDevice device{
      {fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func),
       numbers_in(hwloc_get_non_io_ancestor_obj(topology, object)->cpuset)},
      pci.class_id,
      pci.vendor_id,
      pci.device_id};
  std::vector<std::string>& bridges = device.slot.bridges;
  for (hwloc_obj_t above = object->parent; above->type == HWLOC_OBJ_BRIDGE; above = above->parent)
    bridges.insert(bridges.begin(), std::to_string(above->logical_index));
  return device;
}

std::vector<hwloc_obj_t> os_devices(hwloc_obj_t card) {
  std::vector<hwloc_obj_t> devices;
  for (hwloc_obj_t child = card->io_first_child; child != nullptr; child = child->next_sibling) {
    if (child->type == HWLOC_OBJ_OS_DEVICE && child->name != nullptr) devices.push_back(child);
  }
  return devices;
}

Numbers numbers_named(hwloc_obj_t card, std::string_view prefix) {
  std::vector<std::string> names;
  for (hwloc_obj_t device : os_devices(card)) names.emplace_back(device->name);
  return numbers_after(prefix, names);
}

// Before 2.14, hwloc lists only the network interface, whose number is usually the same.
Numbers cxi_numbers(hwloc_obj_t card) {
  for (const char* prefix : {"cxi", "hsn", "hsi"}) {
    if (Numbers numbers = numbers_named(card, prefix); !numbers.empty()) return numbers;
  }
  return {};
}

void add_ports(hwloc_obj_t card, const PciDevice& device, std::vector<Port>& ports) {
  if (is_slingshot(device)) {
    for (const int number : cxi_numbers(card))
      ports.push_back({{fmt::format("cxi{}", number), device.slot}, true, max_number});
  }
  for (hwloc_obj_t os_device : os_devices(card)) {
    const char* state = hwloc_obj_get_info_by_name(os_device, "Port1State");
    if (state == nullptr || std::string_view(state) != "4") continue;
    // A topology file does not give a port's rate, so the PCI link's speed is used instead.
    ports.push_back({{os_device->name, device.slot},
                     device.kind != ethernet_kind,
                     static_cast<int>(card->attr->pcidev.linkspeed)});
  }
}

}  // namespace

void add_described_devices(hwloc_topology_t topology, Machine& machine) {
  std::vector<PciDevice> devices;
  std::vector<Port> ports;
  // Each card comes with ROCm's numbers, one for each of its partitions.
  std::vector<std::pair<Numbers, Gpu>> cards;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_pcidev(topology, object)) != nullptr;) {
    const PciDevice& device = devices.emplace_back(describe(topology, object));
    if (const auto gpu = as_gpu(device)) cards.emplace_back(numbers_named(object, "rsmi"), *gpu);
    if (is_network_card(device)) add_ports(object, device, ports);
  }
  std::ranges::sort(cards, {},
                    [](const auto& card) { return std::tie(card.first, card.second.slot.pci); });
  std::vector<Gpu> gpus;
  for (const auto& [numbers, card] : cards)
    add_parts(card, std::max<int>(card.parts, std::ssize(numbers)), gpus);
  machine.gpus = number_gpus(std::move(gpus), devices);
  machine.nics = fastest_of(ports);
}

}  // namespace accelkit::place
