// These start a vendor's driver, as a program would, and return its devices' names. They throw
// Error, saying how to get what is missing. A driver may crash or hang, so call them in a child.
#pragma once

#include <string>
#include <vector>

namespace accelkit {

std::vector<std::string> probe_cuda();

// Oclgrind loads its plugins only for a context.
std::vector<std::string> probe_opencl(bool with_context);

}  // namespace accelkit
