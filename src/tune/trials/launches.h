// Turns a configuration into the processes to start.
#pragma once

#include "tune/spec/spec.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {

// Returns the CPUs and GPUs that the trials may use. Rank r is placed beside its r-th GPU.
place::Machine machine_for(const Spec& spec);

// Returns whether the trials run on other nodes than this one, as far as the spec shows that.
bool runs_elsewhere(const Spec& spec);

// Returns the path of a folder in lib/accelkit.
std::string own_folder(const std::string& name);

// Puts a folder of lib/accelkit in front of a search path such as PYTHONPATH.
void add_own_folder(Variables& variables, const std::string& name, const std::string& folder);

// Copies the spec's inputs to {dir}, and returns their names there.
std::vector<std::string> copy_inputs(const Spec& spec, const Bindings& bindings);

class Launches {
 public:
  // Without `is_placed`, each rank may use all CPUs.
  Launches(const Spec& spec, bool is_placed);

  // Returns one launch for each rank, or the launcher's alone. The bindings must have {dir} and
  // {port}. The words of `prefix` go before each rank's command.
  [[nodiscard]] std::vector<Launch> of(const Bindings& bindings, const Command& prefix = {}) const;

 private:
  const Spec& spec_;
  std::vector<Launch> local_ranks_;  // Each has only its placement and its thread counts.
};

}  // namespace accelkit::tune
