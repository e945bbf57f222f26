#pragma once

#include <optional>

#include "base/regex.h"
#include "tune/spec/spec.h"
#include "tune/trials/trial.h"

namespace accelkit::tune {

// Takes a run's number from what it printed, or from its capture. The number of the worst rank
// counts.
class Meter {
 public:
  // Throws Error for an invalid regular expression.
  explicit Meter(const Measure& measure);

  // Returns the words that go before each rank's command, to record it if the measure needs that.
  [[nodiscard]] Command prefix(const std::string& capture) const;

  // Returns a trial with one value, or with the outcome no_time. `logs` has the path of each rank's
  // output.
  [[nodiscard]] Trial read(const std::vector<std::string>& logs, const std::string& capture,
                           double wall_ms) const;

 private:
  [[nodiscard]] std::vector<double> printed(const std::string& log) const;
  [[nodiscard]] std::vector<double> recorded(const std::string& capture) const;

  Measure measure_;
  std::optional<Regex> pattern_;  // There is one if the source is `pattern` or `kernel`.
};

}  // namespace accelkit::tune
