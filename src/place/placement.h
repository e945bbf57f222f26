#pragma once

#include "base/environment.h"
#include "place/launcher.h"
#include "place/plan.h"

namespace accelkit::place {

enum class MemoryPolicy { preferred, bind, interleave, off };

struct PlacementOptions {
  std::optional<bool> gpu_mask;  // by default, unless programs choose their GPU by their rank
  bool one_gpu = false;          // even where a rank's share has more
  bool cpu_bind = true;
  bool nic_bind = true;
  bool smt = true;  // a core's other hardware threads too
  std::string reserve;
  bool reserve_only_spare = false;  // so nothing, if ranks would have to share cores
  MemoryPolicy memory = MemoryPolicy::preferred;
};

// What is done to one rank.
struct Placement {
  Numbers cpus;    // empty to leave them
  Numbers memory;  // empty to leave it
  int threads = 1;
  Variables variables;  // a GPU mask first, if there is one
  bool is_masked = false;
};

struct NodePlan {
  Machine machine;  // with only what is allowed and not reserved
  Plan plan;
  std::vector<Placement> placements;
};

// For ranks that all have the whole of `machine` to divide.
NodePlan plan_node(Machine machine, int ranks, Launcher launcher, const PlacementOptions& options);

// This machine, as far as this process's affinity and variables allow it.
Machine allowed_machine();

// For a node's only rank that will start others: gives back what Open MPI took unasked.
void undo_default_binding(const LocalRank& rank);

// For this process, inside what it was given of this_machine().
Placement place_rank(Machine machine, const LocalRank& rank, const PlacementOptions& options);

// Returns whether the thread could be bound. Thread 0 is the calling one.
bool bind_thread(int thread, const Numbers& cpus);

// Binds this process, and sets the variables. Throws Error.
void apply(const Placement& placement, MemoryPolicy policy);

}  // namespace accelkit::place
