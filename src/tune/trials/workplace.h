#pragma once

#include "base/held_signals.h"
#include "tune/spec/shapes.h"
#include "tune/spec/spec.h"
#include "tune/trials/trial.h"

namespace accelkit::tune {

// What every part of a trial needs. The spec and the signals outlive the tuning.
struct Workplace {
  const Spec& spec;
  std::string folder;  // The tuning's own, as an absolute path.
  const HeldSignals& signals;
  Shapes shapes = shapes_of(spec.cases);

  // Returns the folder for scratch files, which is removed when the tuning ends.
  [[nodiscard]] std::string runs() const { return folder + "/runs"; }

  // Returns a failed trial, and keeps the end of its log in the folder `failed`.
  [[nodiscard]] Trial failure(Outcome outcome, const std::string& detail,
                              const std::string& log) const;
};

// Returns the last lines of a failed trial's output, if the tuning's folder has them.
std::string kept_output(const std::string& folder, const Trial& trial);

}  // namespace accelkit::tune
