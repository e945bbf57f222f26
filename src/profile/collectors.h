#pragma once

#include <span>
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

// One that stands beside any back end.
struct HostCollector {
  std::string_view name;
  std::string_view records;
  void (*add)(Variables&);  // throws Error
};

std::span<const HostCollector> host_collectors();

// All of those that can be loaded, with MPI's only if it is wanted.
void add_host_collectors(bool mpi, bool tell_problems, Variables& variables);

// Whether any process loaded a collector.
bool any_collector_attached(const std::string& capture);

// What a user can check when none did.
std::vector<std::string> why_nothing_attached();

}  // namespace accelkit
