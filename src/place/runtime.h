// Thread counts, allocators and OpenMP runtimes. What the user's environment says stays as it is.
#pragma once

#include "base/environment.h"
#include "place/launcher.h"

namespace accelkit::place {

struct RuntimeOptions {
  std::string allocator;  // empty for the program's own
  std::string openmp;
  bool pin_threads = false;
  int threads = 0;  // 0 for one on each of the rank's cores
};

enum class Role { allocator, openmp };

std::vector<std::string> library_names(Role role);

// They throw UsageError for a name that is not known.
std::string checked_allocator(const std::string& name);
std::string checked_openmp(const std::string& name);

// Whether an allocator or OpenMP runtime is installed where `program` would get it from.
bool is_installed(const std::string& name, const std::string& program);

// Its file. Throws Error, saying how to install it.
std::string library_path(const std::string& name, const std::string& program);

// All but the thread counts. Throws Error if a library is missing.
Variables library_variables(const RuntimeOptions& options, const std::string& program);

// For a rank with this many cores.
Variables thread_variables(const RuntimeOptions& options, int cores, const LocalRank& rank);

// Both, for a process that stays on the CPUs that it has.
Variables unbound_variables(const RuntimeOptions& options, const std::string& program);

// The entries of LD_PRELOAD or GLIBC_TUNABLES.
std::vector<std::string> list_entries(const std::string& list);

}  // namespace accelkit::place
