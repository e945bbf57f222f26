#pragma once

#include <string>
#include <vector>

#include "base/environment.h"

namespace accelkit {

// Where we go in a variable that the user has set too.
enum class Place { alone, first, last };

struct Collector {
  const char* file;      // in lib/accelkit
  const char* variable;  // which makes a process load it
  Place place;
  const char* separators = ":";  // of a list
};

// These add what makes the program, and its children, load a collector, extending what `variables`
// or the user set before. They throw Error if that cannot be done.
void add_collector(const Collector& collector, Variables& variables);
void add_preloaded(const char* file, Variables& variables);

// The collectors that stand beside any back end: NVTX, PyTorch and, if wanted, MPI.
void add_host_collectors(bool mpi, bool tell_problems, Variables& variables);

// Whether any process loaded a collector.
bool any_collector_attached(const std::string& capture);

// What a user can check when none did.
std::vector<std::string> why_nothing_attached();

}  // namespace accelkit
