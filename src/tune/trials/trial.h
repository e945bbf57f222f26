#pragma once

#include <array>
#include <string>
#include <vector>

namespace accelkit::tune {

enum class Outcome { ok, build_failed, crashed, timed_out, wrong, no_time };

// The outcomes' names, as journals store them.
inline constexpr std::array<std::string_view, 6> outcome_names{
    "ok", "build failed", "crashed", "timed out", "wrong result", "no time"};

inline std::string name_of(Outcome outcome) {
  return std::string(outcome_names[static_cast<size_t>(outcome)]);
}

// The result of running one configuration.
struct Trial {
  Outcome outcome = Outcome::ok;
  std::string detail = {};  // For a failure, one line that describes it.
  // The values are above zero, and times are in milliseconds. A failure has none.
  std::vector<double> values = {};
  int64_t ranks = 0;  // The number of ranks that printed or recorded a number in every run.

  [[nodiscard]] bool ok() const { return outcome == Outcome::ok; }
  [[nodiscard]] double median() const;
};

}  // namespace accelkit::tune
