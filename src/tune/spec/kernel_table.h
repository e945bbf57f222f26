#pragma once

#include "base/toml_file.h"
#include "tune/spec/kernel.h"

namespace accelkit::tune {

// Reads a spec's [kernel] table. Throws Error.
Kernel read_kernel_table(const toml::node& table);

}  // namespace accelkit::tune
