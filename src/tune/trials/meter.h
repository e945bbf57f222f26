#pragma once

#include <optional>

#include "base/regex.h"
#include "tune/spec/spec.h"
#include "tune/trials/trial.h"

namespace accelkit::tune {

// Takes a run's number from what it printed, or from its capture. The worst rank's counts.
class Meter {
 public:
  // Throws Error for a regular expression that is none.
  explicit Meter(const Measure& measure);

  // What goes before each rank's command.
  [[nodiscard]] Command prefix(const std::string& capture) const;

  // One value, or no_time. `logs` has each rank's output.
  [[nodiscard]] Trial read(const std::vector<std::string>& logs, const std::string& capture,
                           double wall_ms) const;

 private:
  [[nodiscard]] std::vector<double> printed(const std::string& log) const;
  [[nodiscard]] std::vector<double> recorded(const std::string& capture) const;

  Measure measure_;
  std::optional<Regex> pattern_;  // if the source is a pattern or a kernel
};

}  // namespace accelkit::tune
