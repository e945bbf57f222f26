#pragma once

#include "collectors/mpi/arguments.h"

namespace accelkit::mpi {

enum class Treatment {
  recorded,
  noted,         // not recorded, but described once it has succeeded
  noted_before,  // it frees a handle, which another thread may get at once
};

struct Function {
  const char* event;
  Treatment treatment;
  capture::Exchange exchange;
  Describe describe;
  int status_index;  // negative if the describer reads none
  bool has_large_counts;
  int (*forward)(void* target, const Word* words);
};

// Makes the call that `caller` made to `symbol`, which is the function's MPI_ or PMPI_ name.
int intercept(const Function& function, const char* symbol, const void* caller, Word* words);

}  // namespace accelkit::mpi
