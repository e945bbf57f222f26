#pragma once

#include <CL/cl_icd.h>

namespace accelkit::simulator {

// What the OpenCL collector loads, and calls on its table of the driver's functions.
inline constexpr const char* plugin_file = "libaccelkit_oclgrind.so";
inline constexpr const char* wrap_symbol = "accelkit_oclgrind_wrap";
using Wrap = void(cl_icd_dispatch* driver);

// Whether this thread is inside one of the program's calls that create a buffer or an image.
bool is_creating_buffer();

}  // namespace accelkit::simulator
