#pragma once

#include <string>
#include <utility>
#include <vector>

namespace accelkit {

using Variables = std::vector<std::pair<std::string, std::string>>;

// The names that -d takes.
std::vector<std::string> backend_names();

struct CollectorChoice {
  std::string backend;  // empty for every one
  bool mpi = true;
  bool tell_problems = true;
};

// The variables that make the program, and its children, load the collectors. Throws UsageError for
// a back end that is unknown.
Variables collector_variables(const CollectorChoice& choice);

// Whether any process loaded a collector.
bool any_collector_attached(const std::string& capture);

// What a user can check when none did.
std::vector<std::string> why_nothing_attached();

}  // namespace accelkit
