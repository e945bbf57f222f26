#include "place/gpu_numbers.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"

namespace accelkit::place {
namespace {

constexpr std::array vendors{Vendor::nvidia, Vendor::amd, Vendor::intel, Vendor::ascend};

// On AMD, these variables count within the GPUs that ROCR_VISIBLE_DEVICES leaves. HIP reads
// whichever of the first two is set first, and OpenCL reads the third.
constexpr std::array amd_inner_lists{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                                     "GPU_DEVICE_ORDINAL"};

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

// CUDA, ROCr and HIP show devices in the list's order, up to the first entry that names none.
std::vector<Gpu> listed_in_order(const std::vector<Gpu>& gpus, const std::string& name) {
  std::vector<Gpu> listed;
  for (const std::string& entry : entries_of(name)) {
    const auto found = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
      return gpu.entry == entry || (entry.starts_with("GPU-") && gpu.uuid.starts_with(entry));
    });
    if (found != gpus.end()) {
      listed.push_back(*found);
    } else if (entry.starts_with("MIG-") || entry.starts_with("GPU-")) {
      // Only the driver knows which card has this UUID.
      listed.push_back({.vendor = gpus[0].vendor, .variable = gpus[0].variable});
    } else {
      break;
    }
    listed.back().entry = entry;
  }
  return listed;
}

// For Level Zero and Ascend, the list filters the devices without reordering them.
std::vector<Gpu> listed(std::vector<Gpu> gpus, const std::string& name) {
  const std::vector<std::string> entries = entries_of(name);
  std::erase_if(gpus, [&](const Gpu& gpu) {
    return std::ranges::none_of(entries, [&](const std::string& entry) {
      return gpu.entry == entry || gpu.entry.starts_with(entry + '.') || entry == gpu.entry + ".0";
    });
  });
  return gpus;
}

// The GPUs keep their entries in ROCr's list, since that is the one that all runtimes obey.
std::vector<Gpu> within_inner_list(const std::vector<Gpu>& gpus) {
  const auto* inner = std::ranges::find_if(amd_inner_lists, is_set);
  if (inner == amd_inner_lists.end()) return gpus;
  // Slurm writes the same numbers into all the lists, and means the same GPUs by them.
  if (variable(*inner) == variable(mask_variable(Vendor::amd))) return gpus;
  std::vector<Gpu> renumbered = gpus;
  number(renumbered);
  std::vector<Gpu> listed = listed_in_order(renumbered, *inner);
  for (Gpu& gpu : listed) {
    if (const std::optional<int> index = parse_count(gpu.entry)) gpu.entry = gpus[*index].entry;
  }
  return listed;
}

// Once ROCr's list shows only `count` GPUs, every inherited inner list must name just those.
Variables renumbered_inner_lists(size_t count, bool is_cudas_list_taken) {
  std::vector<std::string> numbers;
  for (size_t i = 0; i < count; ++i) numbers.push_back(std::to_string(i));
  Variables variables;
  for (const std::string name : amd_inner_lists) {
    // If NVIDIA's GPUs need CUDA_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES is set so that HIP does not
    // read it.
    const bool is_needed = is_cudas_list_taken && name.starts_with("HIP");
    const bool is_taken = is_cudas_list_taken && name.starts_with("CUDA");
    if (is_needed || (is_set(name) && !is_taken)) variables.emplace_back(name, join(numbers, ","));
  }
  return variables;
}

std::vector<Gpu> visible_of_one_vendor(std::vector<Gpu> gpus) {
  const Vendor vendor = gpus[0].vendor;
  const std::string name = mask_variable(vendor);
  if (vendor == Vendor::intel)
    return variable(name).value_or("").empty() ? gpus : listed(gpus, name);
  if (vendor == Vendor::ascend) return is_set(name) ? listed(gpus, name) : gpus;
  if (is_set(name)) gpus = listed_in_order(gpus, name);
  return vendor == Vendor::amd && !gpus.empty() ? within_inner_list(gpus) : gpus;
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

std::vector<std::string> inherited_lists(Vendor vendor) {
  std::vector<std::string> names{mask_variable(vendor)};
  if (vendor == Vendor::amd)
    names.insert(names.end(), amd_inner_lists.begin(), amd_inner_lists.end());
  std::erase_if(names, [](const std::string& name) { return !is_set(name); });
  return names;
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
  if (const auto amd = lists.find(mask_variable(Vendor::amd)); amd != lists.end()) {
    append(variables, renumbered_inner_lists(amd->second.size(),
                                             !of_vendor(machine.gpus, Vendor::nvidia).empty()));
  }
  // CUDA_DEVICE_ORDER is set because CUDA otherwise counts from the fastest card. An inherited list
  // must keep its meaning, though.
  if (has_nvidia && !is_set("CUDA_VISIBLE_DEVICES") && !is_set("CUDA_DEVICE_ORDER"))
    variables.emplace_back("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  return variables;
}

}  // namespace accelkit::place
