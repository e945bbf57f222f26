// What the rules on placement share.
#pragma once

#include "base/numbers.h"
#include "reports/findings/rule.h"

namespace accelkit {

// The process that made most of the rank's calls; launchers and helpers may be bound otherwise.
// Null if its CPUs were not recorded.
const Process* working_process(const StoredTrace& trace);

Numbers cpus_of(const Process& process);

// The command that places that many ranks well. A trace has too little of the program's to repeat
// it.
std::string run_line(int64_t ranks);

}  // namespace accelkit
