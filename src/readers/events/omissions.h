#pragma once

#include <set>
#include <string>

#include "model/trace.h"

namespace accelkit {

// Counts the events that a reader met and left out, so that none is dropped silently.
class Omissions {
 public:
  void count_timed(Kind kind) { timed_work_ += is_device_work(kind) ? 1 : 0; }
  void count_untimed(Kind kind);
  void count_unknown(std::string_view type, int64_t duration);

  // Adds the warnings, and sets has_losses if so much work is untimed that totals are in doubt.
  void tell(TraceInfo& trace) const;

 private:
  static bool is_device_work(Kind kind) { return std::ranges::count(device_work, kind) > 0; }

  int64_t timed_work_ = 0;
  int64_t untimed_work_ = 0;
  int64_t untimed_ = 0;
  int64_t unknown_ = 0;
  double unknown_time_ = 0;
  std::set<std::string> unknown_types_;  // only the first few
  bool has_more_types_ = false;
};

}  // namespace accelkit
