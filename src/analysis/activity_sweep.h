#pragma once

#include "analysis/activity.h"
#include "analysis/communication.h"

namespace accelkit {

enum class WorkSort : uint8_t { compute, communication, memory };

// Communication kernels must have been marked.
inline WorkSort sort_of_work(const Trace& trace, Kind kind, RowIndex row) {
  if (is_transfer(kind)) return WorkSort::memory;
  const bool communicates = kind == Kind::kernel && is_communication(trace[kind], row);
  return communicates ? WorkSort::communication : WorkSort::compute;
}

// Measures the Activity in some windows in one pass over the work, of which it keeps nothing.
class ActivitySweep {
 public:
  // The windows are in order and do not overlap.
  ActivitySweep(std::span<const Interval> windows, std::span<const Interval> pauses);

  // In order of start.
  void add(WorkSort sort, Interval time);

  // One for each window.
  [[nodiscard]] std::vector<Activity> activities() const;

 private:
  // How much of a window each union of work covers.
  struct Sums {
    Interval window;
    int64_t compute = 0;
    int64_t communication = 0;
    int64_t kernels = 0;  // either of those
    int64_t busy = 0;
    int64_t busy_in_pauses = 0;
  };
  // How far one union has come.
  struct Front {
    int64_t time = std::numeric_limits<int64_t>::min();
    size_t window = 0;
  };

  template <class Count>
  void advance(Front& front, Interval time, Count count);

  std::vector<Sums> sums_;
  OverlapIndex pauses_;
  Front compute_;
  Front communication_;
  Front kernels_;
  Front busy_;
};

}  // namespace accelkit
