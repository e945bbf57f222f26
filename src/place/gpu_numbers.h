// How each vendor's runtime numbers its devices, and the variables that hide some.
#pragma once

#include "base/environment.h"
#include "place/pci.h"

namespace accelkit::place {

// Takes the GPUs that can be opened, each vendor's in its driver's order. Sets their variable and
// entry, and drops an integrated GPU beside a discrete one.
std::vector<Gpu> number_gpus(std::vector<Gpu> gpus, const std::vector<PciDevice>& all);

// Those that this process's environment leaves visible, in the order that a program gets them.
// Their entries are taken from its lists, so that a share of them never shows anything more.
std::vector<Gpu> visible_gpus(const std::vector<Gpu>& numbered);

// The variables in this process's environment that limit which of a vendor's GPUs are visible.
std::vector<std::string> inherited_lists(Vendor vendor);

// The variables that show a program only these GPUs. Other vendors' variables are not added, since
// one vendor's runtime may read another's.
Variables mask_variables(const Machine& machine, const std::vector<int>& share);

}  // namespace accelkit::place
