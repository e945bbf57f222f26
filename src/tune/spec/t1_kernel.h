#pragma once

#include "tune/spec/json_field.h"
#include "tune/spec/spec.h"

namespace accelkit::tune {

// Reads a T1 file's KernelSpecification into a spec that has its parameters already. Throws Error.
void read_t1_kernel(const JsonField& table, Spec& spec);

}  // namespace accelkit::tune
