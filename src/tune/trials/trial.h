#pragma once

#include <array>
#include <string>
#include <vector>

namespace accelkit::tune {

enum class Outcome { ok, build_failed, crashed, timed_out, wrong, no_time };

// As journals store them.
inline constexpr std::array<std::string_view, 6> outcome_names{
    "ok", "build failed", "crashed", "timed out", "wrong result", "no time"};

inline std::string name_of(Outcome outcome) {
  return std::string(outcome_names[static_cast<size_t>(outcome)]);
}

// What came of running one configuration.
struct Trial {
  Outcome outcome = Outcome::ok;
  std::string detail = {};          // of a failure, in one line
  std::vector<double> values = {};  // above zero, and none for a failure; times are milliseconds
  int64_t ranks = 0;                // that printed or recorded a number, in every run

  [[nodiscard]] bool ok() const { return outcome == Outcome::ok; }
  [[nodiscard]] double median() const;
};

}  // namespace accelkit::tune
