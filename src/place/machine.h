// One node, as the planner sees it. CPUs and memory nodes have the kernel's numbers.
#pragma once

#include <string>
#include <vector>

#include "base/numbers.h"

namespace accelkit::place {

struct Core {
  Numbers cpus;  // its hardware threads; of a usable core, only those that are allowed
  // Equal numbers mean the same domain. They are -1 where the machine has no such thing.
  int package = -1;
  int node = -1;
  int l3 = -1;
  int memory = -1;       // the nearest node of ordinary memory that may be used
  bool is_slow = false;  // an efficiency core
  bool is_usable = true;
};

// Where a device is attached.
struct Slot {
  std::string pci;                   // "0000:c1:00.0"; empty if not known
  Numbers near_cpus;                 // empty if not known
  std::vector<std::string> bridges;  // above it, from the host down
};

enum class Vendor { nvidia, amd, intel, ascend };

// What a program counts as one device: a card, or a tile or partition of one.
struct Gpu {
  Vendor vendor;
  Slot slot;
  int part = 0;  // of its card
  int parts = 1;
  std::string uuid = {};
  int model = 0;  // the PCI device id
  // A process sees this device if `variable` lists `entry`.
  std::string variable = {};
  std::string entry = {};
};

// A port to the cluster's fast network.
struct Nic {
  std::string name;  // "mlx5_0", "cxi1"
  Slot slot;
};

struct Machine {
  std::vector<Core> cores;  // all of them, so that neighbours stand together
  std::vector<Gpu> gpus;    // a vendor's are in the order in which programs number them
  std::vector<Nic> nics;
  int closed_gpus = 0;  // cards that are on the PCI bus, but that this process may not open
};

// Indexes into Machine::cores.
using CoreList = std::vector<int>;

CoreList usable_cores(const Machine& machine);
Numbers usable_cpus(const Machine& machine);

// Leaves only these CPUs usable.
void restrict_to(Machine& machine, const Numbers& cpus);

// Takes whole cores out of use: those of a list of CPUs, or the first of each "l3", "numa" or
// "package". Throws UsageError for anything else.
void reserve(Machine& machine, const std::string& what);

enum class Distance : unsigned char { beside, same_node, same_package, far };

// From these CPUs to each core. With no CPUs, every core is beside them.
std::vector<Distance> distances_from(const Machine& machine, const Numbers& cpus);

// The usable cores that are nearest to a device.
CoreList home_of(const Machine& machine, const Slot& slot);

// How much divides two cores: 3 for packages, 2 for both a node and an L3 domain, 1 for either.
int separation(const Core& a, const Core& b);

std::string_view vendor_name(Vendor vendor);

}  // namespace accelkit::place
