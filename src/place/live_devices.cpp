#include "place/live_devices.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/error.h"
#include "base/system_files.h"
#include "base/text.h"
#include "place/gpu_numbers.h"

namespace accelkit::place {
namespace {

constexpr size_t subnet_prefix_length = sizeof "fe80:0000:0000:0000";

std::string text_of(const std::string& path) {
  return read_system_file(path).value_or("");
}

class Discovery {
 public:
  explicit Discovery(std::string root) : root_(std::move(root)) {
    for (const std::string& address : names_in(root_ + "/sys/bus/pci/devices")) {
      PciDevice device{.slot = {.pci = address}};
      // A modalias looks like pci:v000010DEd00002330sv000010DEsd000016C1bc03sc02i00.
      const std::string alias = text_of(folder(device.slot) + "/modalias");
      if (alias.size() < 50) continue;
      device.vendor = parse_count(alias.substr(5, 8), 16).value_or(0);
      device.model = parse_count(alias.substr(14, 8), 16).value_or(0);
      device.kind = parse_count(alias.substr(44, 2) + alias.substr(48, 2), 16).value_or(0);
      if (as_gpu(device) || is_network_card(device)) locate(device.slot);
      devices_.push_back(std::move(device));
    }
  }

  [[nodiscard]] std::vector<Gpu> gpus() const {
    std::vector<Gpu> gpus;
    add_nvidia(gpus);
    add_amd(gpus);
    add_intel(gpus);
    add_ascend(gpus);
    return number_gpus(std::move(gpus), devices_);
  }

  // Counts the cards that cannot be opened. Only those of the same model as an open one count,
  // which leaves out display adapters.
  [[nodiscard]] int closed_gpus(const std::vector<Gpu>& open) const {
    if (open.empty()) return 0;
    return static_cast<int>(std::ranges::count_if(cards_of(open[0].vendor), [&](const Gpu& card) {
      return card.model == open[0].model && std::ranges::none_of(open, [&](const Gpu& gpu) {
               return gpu.slot.pci == card.slot.pci;
             });
    }));
  }

  [[nodiscard]] std::vector<Nic> nics() const {
    std::vector<Port> ports;
    for (const PciDevice& device : devices_) {
      if (!is_network_card(device)) continue;
      for (const std::string& name : names_in(folder(device.slot) + "/cxi"))
        ports.push_back({{name, device.slot}, true, max_number});
      for (const std::string& name : names_in(folder(device.slot) + "/infiniband")) {
        const std::string port = folder(device.slot) + "/infiniband/" + name + "/ports/1/";
        if (text_of(port + "state") != "4: ACTIVE") continue;
        ports.push_back(
            {{name, device.slot},
             text_of(port + "link_layer") == "InfiniBand",
             parse_count(field_of(text_of(port + "rate"), "")).value_or(0),
             text_of(port + "sm_lid") + text_of(port + "gids/0").substr(0, subnet_prefix_length)});
      }
    }
    return fastest_of(ports);
  }

 private:
  [[nodiscard]] std::string folder(const Slot& slot) const {
    return root_ + "/sys/bus/pci/devices/" + slot.pci;
  }

  // access() honours device cgroups too. Opening the device would wake an idle card, which takes a
  // second.
  [[nodiscard]] bool can_open(const std::string& device) const {
    return access((root_ + "/dev/" + device).c_str(), R_OK | W_OK) == 0;
  }

  void locate(Slot& slot) const {
    slot.near_cpus = parse_numbers(text_of(folder(slot) + "/local_cpulist")).value_or(Numbers());
    std::error_code ignored;
    for (const auto& step : std::filesystem::read_symlink(folder(slot), ignored).parent_path()) {
      if (step.native().find(':') != std::string::npos) slot.bridges.push_back(step);
    }
  }

  [[nodiscard]] std::vector<Gpu> cards_of(Vendor vendor) const {
    std::vector<Gpu> cards;
    for (const PciDevice& device : devices_) {
      if (const auto gpu = as_gpu(device); gpu && gpu->vendor == vendor) cards.push_back(*gpu);
    }
    return cards;
  }

  void add_nvidia(std::vector<Gpu>& gpus) const {
    std::vector<Gpu> cards = cards_of(Vendor::nvidia);
    if (cards.empty() && can_open("nvidiactl")) {
      // A sandbox may hide the PCI bus and still allow the devices.
      for (const int minor : numbers_after("nvidia", names_in(root_ + "/dev"))) {
        if (can_open(fmt::format("nvidia{}", minor))) gpus.push_back({.vendor = Vendor::nvidia});
      }
    }
    for (Gpu& card : cards) {
      const std::string information =
          text_of(root_ + "/proc/driver/nvidia/gpus/" + card.slot.pci + "/information");
      card.uuid = field_of(information, "GPU UUID:");
      if (can_open("nvidia" + field_of(information, "Device Minor:"))) gpus.push_back(card);
    }
  }

  // The compute driver has a node for each partition, in ROCm's order, which is not PCI's.
  void add_amd(std::vector<Gpu>& gpus) const {
    std::vector<Gpu> cards = cards_of(Vendor::amd);
    if (cards.empty() || !can_open("kfd")) return;
    const std::string nodes = root_ + "/sys/class/kfd/kfd/topology/nodes";
    const size_t first = gpus.size();
    for (const int node : numbers_after("", names_in(nodes))) {
      const std::string properties = text_of(fmt::format("{}/{}/properties", nodes, node));
      const auto value = [&](const char* key) {
        return strtoull(field_of(properties, key).c_str(), nullptr, 10);
      };
      // A partition's number is in the bits of the PCI function, or above the bus.
      const auto location = value("location_id ");
      const std::string address = fmt::format("{:04x}:{:02x}:{:02x}.", value("domain "),
                                              location >> 8 & 0xff, location >> 3 & 0x1f);
      const auto card = std::ranges::find_if(
          cards, [&](const Gpu& gpu) { return gpu.slot.pci.starts_with(address); });
      if (card == cards.end() ||
          !can_open("dri/renderD" + field_of(properties, "drm_render_minor ")))
        continue;
      card->uuid = fmt::format("GPU-{:016x}", value("unique_id "));
      gpus.push_back(*card);
      ++card->part;
    }
    for (Gpu& gpu : std::span(gpus).subspan(first)) {
      gpu.parts = std::ranges::find(cards, gpu.slot.pci, [](const Gpu& card) {
                    return card.slot.pci;
                  })->part;
    }
  }

  void add_intel(std::vector<Gpu>& gpus) const {
    for (const Gpu& card : cards_of(Vendor::intel)) {
      const Numbers minors = numbers_after("renderD", names_in(folder(card.slot) + "/drm"));
      if (!minors.empty() && can_open(fmt::format("dri/renderD{}", minors[0])))
        add_parts(card, card.parts, gpus);
    }
  }

  // Ascend's numbers do not follow PCI order, and the driver may tell only root which card has
  // which. The devices are then still shared out, without regard to their location.
  void add_ascend(std::vector<Gpu>& gpus) const {
    const std::vector<Gpu> cards = cards_of(Vendor::ascend);
    if (cards.empty()) return;
    for (const int number : numbers_after("davinci", names_in(root_ + "/dev"))) {
      if (!can_open(fmt::format("davinci{}", number))) continue;
      const auto card = std::ranges::find(cards, std::optional(number), [&](const Gpu& gpu) {
        return parse_count(text_of(folder(gpu.slot) + "/dev_id"));
      });
      gpus.push_back(card != cards.end() ? *card : Gpu{.vendor = Vendor::ascend});
    }
  }

  std::string root_;
  std::vector<PciDevice> devices_;
};

}  // namespace

void add_live_devices(const std::string& root, Machine& machine) {
  const Discovery discovery(root);
  machine.gpus = discovery.gpus();
  machine.closed_gpus = discovery.closed_gpus(machine.gpus);
  machine.nics = discovery.nics();
}

}  // namespace accelkit::place
