#pragma once

#include <string>
#include <utility>
#include <vector>

namespace accelkit {

using Variables = std::vector<std::pair<std::string, std::string>>;

// The names that -d takes.
std::vector<std::string> backend_names();

// The variables that make the program, and its children, load the collectors. With a back end, only
// that one and those that every run has. Throws UsageError for one that is unknown.
Variables collector_variables(const std::string& backend, bool tell_problems);

// Whether any process loaded a collector.
bool any_collector_attached(const std::string& capture);

// What a user can check when none did.
std::vector<std::string> why_nothing_attached();

}  // namespace accelkit
