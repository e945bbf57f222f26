// What the rules on placement share.
#pragma once

#include "reports/findings/rule.h"

namespace accelkit {

// The process that made most of the rank's calls; launchers and helpers may be bound otherwise.
// Null if its CPUs were not recorded.
const Process* working_process(const Trace& trace);

// "0-3,8".
std::string cpu_list(const std::vector<bool>& cpus);

// Whether any of the CPUs is in a list such as "0-3,8".
bool has_any_of(const std::vector<bool>& cpus, std::string_view list);

// The command that places that many ranks of the program well.
std::string run_line(const std::string& program, int64_t ranks);

}  // namespace accelkit
