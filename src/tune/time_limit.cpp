#include "tune/time_limit.h"

#include <algorithm>

namespace accelkit::tune {

TimeLimit::TimeLimit(std::optional<std::chrono::nanoseconds> limit) {
  // A longer time would overflow the clock.
  if (limit)
    end_ = Clock::now() + std::min<std::chrono::nanoseconds>(*limit, std::chrono::years(10));
}

void TimeLimit::begin_case(size_t cases_left) {
  if (!end_) return;
  share_ = (*end_ - Clock::now()) / static_cast<int64_t>(cases_left);
  case_end_ = Clock::now() + share_;
  finals_ = {};
}

bool TimeLimit::is_search_over() const {
  return end_ && Clock::now() + std::min(finals_, share_ / 2) >= case_end_;
}

bool TimeLimit::is_case_over() const {
  return end_ && Clock::now() >= case_end_;
}

}  // namespace accelkit::tune
