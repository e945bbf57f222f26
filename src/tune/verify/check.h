// Compares a program's output with the right answer, which is called the golden.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/document.h"

namespace accelkit::tune {

// Keys and values, as in a spec's [verify] table or, with dashes for underscores, on the command
// line: output, golden, dtype and so on. Paths are ready to open.
using CheckSettings = std::vector<std::pair<std::string, std::string>>;

// Returns the keys that settings may have.
std::vector<std::string> check_keys();

struct Verdict {
  bool passed = false;
  std::string summary;  // The summary is one line.
  Document worst;       // A table of the elements that are furthest off.
};

// An output that is missing or of the wrong size has not passed. Throws UsageError for settings
// that make no sense, and Error for a golden or baseline file that cannot be used, or if no
// default tolerance can tell a right output from a wrong one.
Verdict check(const CheckSettings& settings);

}  // namespace accelkit::tune
