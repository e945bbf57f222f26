#pragma once

#include <string>

#include "trace/trace.h"

namespace accelkit {

// A kernel's name in that spelling, from its symbol. One that is not a C++ symbol stays as it is.
std::string spell_kernel(const std::string& symbol, KernelSpelling spelling);

// An operator's range name without the serial numbers that PyTorch adds to each call.
std::string_view without_call_ids(std::string_view range);

}  // namespace accelkit
