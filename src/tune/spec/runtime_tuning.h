// Searches the settings of `accelkit run` for those that make a command fastest.
#pragma once

#include "tune/tune.h"

namespace accelkit::tune {

// Returns a spec that puts `accelkit run` before the command. If the command has a `run` already,
// that one gets the settings. With `ranks` above 0, `run` starts that many. Throws UsageError.
Spec runtime_spec(const Command& command, int ranks, Measure measure);

struct RuntimeResult {
  Result search;
  int interrupt = 0;
  // The settings that differ from run's defaults and help. It is empty if none gains.
  Variables settings;
  Estimate gain;
};

// Throws Error if the command fails with the defaults.
RuntimeResult tune_runtime(Spec spec, Options options);

}  // namespace accelkit::tune
