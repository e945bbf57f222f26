#pragma once

#include <memory>

#include "tune/spec/spec.h"
#include "tune/trials/trial.h"

namespace accelkit::tune {

// Takes a run's number from what it printed, or from its capture. The worst rank's counts.
class Meter {
 public:
  // Throws Error for a regular expression that is none.
  explicit Meter(const Measure& measure);
  ~Meter();

  // What goes before each rank's command.
  [[nodiscard]] Command prefix(const std::string& capture) const;

  // One value, or no_time. `logs` has each rank's output.
  [[nodiscard]] Trial read(const std::vector<std::string>& logs, const std::string& capture,
                           double wall_ms) const;

 private:
  struct Pattern;

  [[nodiscard]] std::vector<double> printed(const std::string& log) const;
  [[nodiscard]] std::vector<double> recorded(const std::string& capture) const;

  Measure measure_;
  std::unique_ptr<Pattern> pattern_;
};

}  // namespace accelkit::tune
