#pragma once

#include <string>
#include <vector>

namespace accelkit::place {

struct PresetEntry {
  std::string key;    // an option's name
  std::string value;  // as it would stand on a command line
  int line;
};

// A flat TOML file. Throws Error.
std::vector<PresetEntry> read_preset(const std::string& path);

}  // namespace accelkit::place
