#pragma once

#include <string>

#include "model/trace.h"

namespace accelkit {

// Returns "void ns::f" for "void ns::f<int>(float*)".
std::string_view qualified_name(std::string_view demangled);

// Returns "f" for "void ns::f<int>(float*)".
std::string base_name(std::string_view demangled);

// A kernel's name in that spelling, from its symbol or demangled name. Any other stays as it is.
std::string spell_kernel(const std::string& symbol, KernelSpelling spelling);

// An operator's range name without the serial numbers that PyTorch adds to each call.
std::string_view without_call_ids(std::string_view range);

}  // namespace accelkit
