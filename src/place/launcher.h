// What a launcher says about this process, and what it has done to it.
#pragma once

#include <optional>

#include "base/numbers.h"
#include "base/process.h"
#include "capture/rank.h"

namespace accelkit::place {

using capture::Launcher;

// One of the ranks on this node.
struct LocalRank {
  Launcher launcher = Launcher::none;
  int number = 0;
  int count = 1;
};

// Throws UsageError.
Launcher parse_launcher(const std::string& name);

// Whether it is torchrun, DeepSpeed or Horovod. Their programs choose a GPU by their local rank,
// and communicate through NCCL or RCCL.
bool is_training_launcher(Launcher launcher);

// From the innermost launcher, or the one named. Throws Error if its variables make no sense.
LocalRank local_rank(std::optional<Launcher> named);

// The process that started the ranks of this node, as it was started itself.
struct LauncherProcess {
  std::string name;
  Numbers cpus;
  std::vector<std::string> environment;  // empty if it belongs to another user
  std::string command_line;              // and its parent's, which for Hydra is mpiexec
};

// Nothing if it cannot be seen, as from inside a container.
std::optional<LauncherProcess> launcher_process(Launcher launcher);

// Returns whether a program of this file name only runs the command in its arguments, as env does.
bool is_wrapper(const std::string& name);

// The program in a command that will start ranks itself, or "".
std::string launcher_in(const Command& command);

}  // namespace accelkit::place
