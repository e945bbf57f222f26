#pragma once

#include <array>
#include <optional>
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

// What a trial's values are. A persistent program chooses among the last three.
enum class Quantity { wall_time, kernel_time, range_time, host_time, device_time, score };

// The names of a persistent program's quantities, in its answers and in journals.
std::optional<Quantity> parse_quantity(std::string_view name);
std::string_view name_of(Quantity quantity);

// The result of running one configuration.
struct Trial {
  Outcome outcome = Outcome::ok;
  std::string detail = {};  // One line that describes a failure, or a doubt about the values.
  // Times are above zero, and in milliseconds. A failure has none.
  std::vector<double> values = {};
  int64_t ranks = 0;  // The number of ranks that printed or recorded a number in every run.
  // Only the trials of a persistent program have these two. For others, the spec tells both.
  std::optional<Quantity> quantity = {};
  bool is_verified = false;

  [[nodiscard]] bool ok() const { return outcome == Outcome::ok; }
  [[nodiscard]] double median() const;
};

}  // namespace accelkit::tune
