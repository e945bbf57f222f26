// Under a launcher, only a rank knows its own number. So the launcher starts an agent of ours as
// each rank, which fills in that number, sends the rank's output to a file of its own, and times
// the rank without the launcher's start-up.
#pragma once

#include "tune/spec/spec.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {

struct AgentSettings {
  Command command;
  Variables variables;
  std::vector<std::string> devices;
  Bindings bindings;  // All bindings except those that for_rank() adds.
  bool is_persistent = false;
};

// Adds {rank}, {ranks} and {device}.
Bindings for_rank(Bindings bindings, int rank, int ranks, int local_rank,
                  const std::vector<std::string>& devices);

std::string rank_log(const std::string& dir, size_t rank);

// Writes the settings to a run's folder, and returns the command that starts an agent.
Command prepare_agents(const std::string& dir, const AgentSettings& settings);

// Returns each rank's time in milliseconds, up to the first rank that did not succeed.
std::vector<double> agents_times(const std::string& dir);

// The first rank that fails makes this file, which holds its number and its exit status.
std::string failure_file(const std::string& dir);
std::optional<Ended> first_failure(const std::string& dir);

[[noreturn]] void act_as_agent(const std::string& dir);

}  // namespace accelkit::tune
