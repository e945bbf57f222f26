#pragma once

#include <string>
#include <utility>
#include <vector>

namespace accelkit {

using Variable = std::pair<std::string, std::string>;
using Variables = std::vector<Variable>;

// Where we go in a variable that the user has set too.
enum class Place { alone, first, last };

struct Collector {
  const char* file;      // in lib/accelkit
  const char* variable;  // which makes a process load it
  Place place;
  const char* separators = ":";  // of a list
};

// The variable that makes the program, and its children, load it. Throws Error if none can.
Variable collector_variable(const Collector& collector);

// Those of the collectors that stand beside any back end: NVTX, PyTorch and, if wanted, MPI.
Variables host_collector_variables(bool mpi, bool tell_problems);

// Whether any process loaded a collector.
bool any_collector_attached(const std::string& capture);

// What a user can check when none did.
std::vector<std::string> why_nothing_attached();

}  // namespace accelkit
