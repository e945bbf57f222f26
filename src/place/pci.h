// Telling accelerators and fast network cards from other PCI devices, with no vendor's library.
#pragma once

#include <optional>

#include "place/machine.h"

namespace accelkit::place {

struct PciDevice {
  Slot slot;
  int kind = 0;  // its class and subclass, as in 0x0302
  int vendor = 0;
  int model = 0;
};

// The GPU or NPU that the device is. A management controller's display is none.
std::optional<Gpu> as_gpu(const PciDevice& device);

// Whether a GPU is the small one inside a desktop processor.
bool is_integrated(const Gpu& gpu, const std::vector<PciDevice>& all);

bool is_network_card(const PciDevice& device);
bool is_slingshot(const PciDevice& device);

// The numbers N of the devices that are named PREFIXN.
Numbers numbers_after(std::string_view prefix, const std::vector<std::string>& names);

// Adds a Gpu for each part of a card.
void add_parts(Gpu card, int parts, std::vector<Gpu>& gpus);

struct Port {
  Nic nic;
  bool is_fabric = true;  // InfiniBand, Omni-Path or Slingshot, and not Ethernet
  int speed = 0;
  std::string subnet = {};  // of a fabric
};

// Slower cards, and Ethernet beside a fabric, serve storage and management. Gives none unless
// all are on one subnet, since a rank that is kept to one card must still reach the others.
std::vector<Nic> fastest_of(const std::vector<Port>& ports);

}  // namespace accelkit::place
