// Under a launcher only a rank knows its number. So the launcher starts an agent of ours, which
// fills in that number, keeps the rank's output apart, and times it without the launcher's start.
#pragma once

#include "tune/spec/spec.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {

struct RankOrders {
  Command command;
  Variables variables;
  std::vector<std::string> devices;
  Bindings bindings;  // all but the rank's own
};

// Adds {rank}, {ranks} and {device}.
Bindings for_rank(Bindings bindings, int rank, int ranks, int local_rank,
                  const std::vector<std::string>& devices);

std::string rank_log(const std::string& dir, size_t rank);

// Leaves the orders in a run's folder, and returns the agent's command.
Command brief_agents(const std::string& dir, const RankOrders& orders);

// Each rank's milliseconds, up to the first rank that did not end well.
std::vector<double> agents_times(const std::string& dir);

// The first rank to fail makes this file, and tells in it which it was and how it ended.
std::string failure_file(const std::string& dir);
std::optional<Ended> first_failure(const std::string& dir);

[[noreturn]] void act_as_agent(const std::string& dir);

}  // namespace accelkit::tune
