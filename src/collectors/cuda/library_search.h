// Finds one of NVIDIA's tool libraries, which come with a toolkit or a wheel but not with the
// driver.
#pragma once

#include <initializer_list>

namespace accelkit::cuda {

using Folders = std::initializer_list<const char*>;

struct LibraryPlaces {
  const char* variable;  // if set, the path of the only one to try
  const char* name_in_cuda_13;
  const char* name_in_cuda_12;  // null if it is the same
  Folders wheel_folders;        // from one of Python packages
  Folders runtime_folders;      // from that of the program's libcudart
  Folders toolkit_folders;      // from a toolkit's root
};

// Offers dlopen() handles, the likeliest to suit the program first, until `accept` returns true.
void search_for_library(const LibraryPlaces& places, bool (*accept)(void* library));

}  // namespace accelkit::cuda
