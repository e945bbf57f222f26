#pragma once

#include <chrono>
#include <optional>

namespace accelkit::tune {

// Divides the time that a tuning may take among its cases, and each case's among its search and
// its finals. Without a limit, time is never up.
class TimeLimit {
 public:
  using Clock = std::chrono::steady_clock;

  explicit TimeLimit(std::optional<std::chrono::nanoseconds> limit);

  // Gives the case an equal share of what is left.
  void begin_case(size_t cases_left);

  // The search ends this long before the case does, but keeps at least half of the case's time.
  void expect_finals(std::chrono::nanoseconds duration) { finals_ = duration; }

  [[nodiscard]] bool is_search_over() const;
  [[nodiscard]] bool is_case_over() const;
  [[nodiscard]] std::optional<Clock::time_point> end() const { return end_; }

 private:
  std::optional<Clock::time_point> end_;
  Clock::time_point case_end_;
  std::chrono::nanoseconds share_{};
  std::chrono::nanoseconds finals_{};
};

}  // namespace accelkit::tune
