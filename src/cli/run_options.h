// The options that `run`, `plan` and `env` share, and presets of them.
#pragma once

#include "cli/options.h"
#include "place/placement.h"
#include "place/runtime.h"

namespace accelkit {

struct RunSettings {
  place::PlacementOptions placement;
  place::RuntimeOptions runtime;
};

// Parses with the shared options added, and returns what parse() does. A preset's settings give way
// to the command line's, wherever --preset stands.
Arguments parse_with_settings(CommandLine command_line, const Arguments& arguments,
                              RunSettings& settings);

// From 1 to max_number. Throws UsageError.
int parse_positive(const char* option, const std::string& text);

}  // namespace accelkit
