#pragma once

#include <chrono>
#include <functional>

#include "base/environment.h"
#include "base/process.h"

namespace accelkit::place {

// Of TCP, at this moment. Throws Error.
int free_port();

// What torchrun would tell each of `count` ranks.
std::vector<Variables> torchrun_variables(int count, const std::string& port);

// Runs become(rank), which executes a program or returns an exit status, in `count` processes.
// Only the first has our stdin. When one fails, or we are told to end, or are killed, all of them
// and of their descendants get SIGTERM, and SIGKILL after `grace`. Returns the first failure.
ExitStatus run_local_ranks(int count, const std::function<int(int rank)>& become,
                           std::chrono::nanoseconds grace);

}  // namespace accelkit::place
