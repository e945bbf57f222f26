#include "place/gpu_numbers.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace accelkit::place {
namespace {

constexpr std::array vendors{Vendor::nvidia, Vendor::amd, Vendor::intel, Vendor::ascend};

const char* mask_variable(Vendor vendor) {
  constexpr std::array names{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
                             "ASCEND_RT_VISIBLE_DEVICES"};
  return names[static_cast<size_t>(vendor)];
}

std::vector<Gpu> of_vendor(std::vector<Gpu> gpus, Vendor vendor) {
  std::erase_if(gpus, [&](const Gpu& gpu) { return gpu.vendor != vendor; });
  return gpus;
}

void number(std::vector<Gpu>& gpus) {
  for (size_t i = 0; i < gpus.size(); ++i) gpus[i].entry = std::to_string(i);
}

// Level Zero numbers tiles, unless it is told to show whole cards.
void number_as_cards_and_tiles(std::vector<Gpu>& gpus) {
  int card = -1;
  for (Gpu& gpu : gpus) {
    if (gpu.part == 0) ++card;
    gpu.entry = gpu.parts == 1 ? std::to_string(card) : fmt::format("{}.{}", card, gpu.part);
  }
}

std::vector<std::string> entries_of(const std::string& name) {
  std::string list = variable(name).value_or("");
  std::erase_if(list, [](char c) { return c == ' ' || c == '\t'; });
  return split(list, ',');
}

// CUDA, ROCr and HIP: in the list's order, up to the first entry that names no device.
std::vector<Gpu> listed_in_order(const std::vector<Gpu>& gpus, const std::string& name) {
  std::vector<Gpu> listed;
  for (const std::string& entry : entries_of(name)) {
    const auto found = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
      return gpu.entry == entry || (entry.starts_with("GPU-") && gpu.uuid.starts_with(entry));
    });
    if (found != gpus.end()) {
      listed.push_back(*found);
    } else if (entry.starts_with("MIG-") || entry.starts_with("GPU-")) {
      listed.push_back({.vendor = gpus[0].vendor});  // only the driver knows on which card it is
    } else {
      break;
    }
    listed.back().variable = name;
    listed.back().entry = entry;
  }
  return listed;
}

// Level Zero and Ascend: the list only filters.
std::vector<Gpu> listed(std::vector<Gpu> gpus, const std::string& name) {
  const std::vector<std::string> entries = entries_of(name);
  std::erase_if(gpus, [&](const Gpu& gpu) {
    return std::ranges::none_of(entries, [&](const std::string& entry) {
      return gpu.entry == entry || gpu.entry.starts_with(entry + '.') || entry == gpu.entry + ".0";
    });
  });
  return gpus;
}

std::vector<Gpu> visible_of_one_vendor(std::vector<Gpu> gpus) {
  const Vendor vendor = gpus[0].vendor;
  const std::string name = mask_variable(vendor);
  if (vendor == Vendor::intel)
    return variable(name).value_or("").empty() ? gpus : listed(gpus, name);
  if (vendor == Vendor::ascend) return is_set(name) ? listed(gpus, name) : gpus;
  if (is_set(name)) gpus = listed_in_order(gpus, name);
  if (vendor == Vendor::nvidia || gpus.empty()) return gpus;
  // HIP's lists count within what ROCr leaves.
  for (const char* inner : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (!is_set(inner)) continue;
    if (is_set(name)) number(gpus);
    return listed_in_order(gpus, inner);
  }
  return gpus;
}

}  // namespace

std::vector<Gpu> number_gpus(std::vector<Gpu> gpus, const std::vector<PciDevice>& all) {
  const auto is_discrete = [&](const Gpu& gpu) { return !is_integrated(gpu, all); };
  const bool has_discrete = std::ranges::any_of(gpus, is_discrete);
  std::vector<Gpu> numbered;
  for (const Vendor vendor : vendors) {
    std::vector<Gpu> own = of_vendor(gpus, vendor);
    if (vendor == Vendor::intel && variable("ZE_ENABLE_PCI_ID_DEVICE_ORDER") != "1")
      std::ranges::stable_partition(own, is_discrete);
    number(own);
    if (vendor == Vendor::intel && variable("ZE_FLAT_DEVICE_HIERARCHY") == "COMPOSITE")
      number_as_cards_and_tiles(own);
    for (Gpu& gpu : own) {
      gpu.variable = mask_variable(vendor);
      if (is_discrete(gpu) || !has_discrete) numbered.push_back(std::move(gpu));
    }
  }
  return numbered;
}

std::vector<Gpu> visible_gpus(const std::vector<Gpu>& numbered) {
  std::vector<Gpu> visible;
  for (const Vendor vendor : vendors) {
    std::vector<Gpu> own = of_vendor(numbered, vendor);
    if (!own.empty())
      std::ranges::move(visible_of_one_vendor(std::move(own)), std::back_inserter(visible));
  }
  return visible;
}

Variables mask_variables(const Machine& machine, const std::vector<int>& share) {
  std::map<std::string, std::vector<std::string>> lists;
  bool has_nvidia = false;
  for (const int index : share) {
    const Gpu& gpu = machine.gpus[index];
    std::vector<std::string>& list = lists[gpu.variable];
    if (std::ranges::count(list, gpu.entry) == 0) list.push_back(gpu.entry);
    has_nvidia = has_nvidia || gpu.vendor == Vendor::nvidia;
  }
  Variables variables;
  for (const auto& [name, list] : lists) variables.emplace_back(name, join(list, ","));
  // CUDA otherwise counts from the fastest card. An inherited list must keep its meaning, though.
  if (has_nvidia && !is_set("CUDA_VISIBLE_DEVICES") && !is_set("CUDA_DEVICE_ORDER"))
    variables.emplace_back("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  return variables;
}

}  // namespace accelkit::place
