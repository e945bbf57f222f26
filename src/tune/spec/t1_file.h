// Reads T1, the JSON format in which Kernel Tuner and KTT describe a tuning.
#pragma once

#include "tune/spec/spec.h"

namespace accelkit::tune {

// Gives a spec, which has only its folder, the file's parameters, constraints and kernel. Throws
// Error.
void read_t1(const std::string& text, Spec& spec);

}  // namespace accelkit::tune
