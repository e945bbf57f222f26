#include "place/pci.h"

#include <algorithm>

namespace accelkit::place {
namespace {

constexpr int nvidia_id = 0x10de;
constexpr int amd_gpu_id = 0x1002;
constexpr int amd_cpu_id = 0x1022;
constexpr int intel_id = 0x8086;
constexpr int huawei_id = 0x19e5;
constexpr int cray_id = 0x17db;
constexpr int hpe_id = 0x1590;

constexpr int network_class = 0x02;
constexpr int display_class = 0x03;
constexpr int accelerator_kind = 0x1200;

// This AMD model is the display adapter of management controllers.
constexpr int es1000_model = 0x515e;

int tiles_of(int intel_model) {
  // The Data Center GPU Max 1350, 1450 and 1550 have two tiles, and the 1100 has one.
  return intel_model == 0x0b69 || (intel_model >= 0x0bd4 && intel_model <= 0x0bd8) ? 2 : 1;
}

}  // namespace

std::optional<Gpu> as_gpu(const PciDevice& device) {
  const bool is_display = device.kind >> 8 == display_class;
  const bool is_accelerator = device.kind == accelerator_kind;
  const auto gpu = [&](Vendor vendor, int parts) {
    return Gpu{.vendor = vendor, .slot = device.slot, .parts = parts, .model = device.model};
  };
  if (device.vendor == nvidia_id && is_display) return gpu(Vendor::nvidia, 1);
  if (device.vendor == amd_gpu_id && (is_display || is_accelerator) && device.model != es1000_model)
    return gpu(Vendor::amd, 1);
  if (device.vendor == intel_id && is_display) return gpu(Vendor::intel, tiles_of(device.model));
  if (device.vendor == huawei_id && is_accelerator) return gpu(Vendor::ascend, 1);
  return std::nullopt;
}

bool is_integrated(const Gpu& gpu, const std::vector<PciDevice>& all) {
  if (gpu.vendor == Vendor::intel) return gpu.slot.pci == "0000:00:02.0";
  // A Ryzen's graphics is one function of a device whose others are the processor's own.
  const std::string address = gpu.slot.pci.substr(0, gpu.slot.pci.rfind('.'));
  const auto has_function = [&](auto is_wanted) {
    return std::ranges::any_of(all, [&](const PciDevice& function) {
      return function.slot.pci.starts_with(address) && is_wanted(function);
    });
  };
  return gpu.vendor == Vendor::amd &&
         has_function([](const PciDevice& function) { return function.vendor == amd_cpu_id; }) &&
         has_function(
             [](const PciDevice& function) { return function.kind >> 8 == display_class; });
}

bool is_network_card(const PciDevice& device) {
  return device.kind >> 8 == network_class;
}

bool is_slingshot(const PciDevice& device) {
  return (device.vendor == cray_id && device.model == 0x0501) ||
         (device.vendor == hpe_id && device.model == 0x0371);
}

Numbers numbers_after(std::string_view prefix, const std::vector<std::string>& names) {
  std::vector<int> numbers;
  for (const std::string_view name : names) {
    if (!name.starts_with(prefix)) continue;
    if (const auto number = parse_count(name.substr(prefix.size()))) numbers.push_back(*number);
  }
  return as_set(std::move(numbers));
}

void add_parts(Gpu card, int parts, std::vector<Gpu>& gpus) {
  card.parts = parts;
  for (card.part = 0; card.part < parts; ++card.part) gpus.push_back(card);
}

std::vector<Nic> fastest_of(const std::vector<Port>& ports) {
  const auto merit = [](const Port& port) { return std::pair(port.is_fabric, port.speed); };
  std::vector<Nic> nics;
  for (const Port& port : ports) {
    const Port& best = *std::ranges::max_element(ports, {}, merit);
    if (merit(port) != merit(best)) continue;
    if (&port != &best && (!port.is_fabric || port.subnet != best.subnet)) return {};
    nics.push_back(port.nic);
  }
  return nics;
}

}  // namespace accelkit::place
