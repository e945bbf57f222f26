// Searching the settings of `accelkit run` for a command.
#pragma once

#include "tune/tune.h"

namespace accelkit::tune {

// `run` goes before the command, unless the command has one: then that gets the settings. With
// `ranks` above 0, it starts that many. Throws UsageError.
Spec runtime_spec(const Command& command, int ranks, Measure measure);

struct RuntimeResult {
  Result search;
  int interrupt = 0;
  Variables settings;  // that differ from run's defaults, and matter; none if nothing gains
  Estimate gain;
};

// Throws Error if the command fails with the defaults.
RuntimeResult tune_runtime(Spec spec, Options options);

}  // namespace accelkit::tune
