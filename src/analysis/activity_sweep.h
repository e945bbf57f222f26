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

  // Work must be added in order of start.
  void add(WorkSort sort, Interval time) {
    if (sort == WorkSort::compute) advance<&Sums::compute>(compute_, time);
    if (sort == WorkSort::communication) advance<&Sums::communication>(communication_, time);
    if (sort != WorkSort::memory) advance<&Sums::kernels>(kernels_, time);
    advance<&Sums::busy>(busy_, time);
  }

  // Returns one Activity for each window.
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
    int64_t plain_until = time;  // Work that ends by then lies in that window, and in no pause.
  };

  template <int64_t Sums::* Sum>
  [[gnu::always_inline]] void advance(Front& front, Interval time) {
    time.start = std::max(time.start, front.time);
    if (time.length() <= 0) return;
    front.time = time.end;
    if (time.end <= front.plain_until) [[likely]] {
      sums_[front.window].*Sum += time.length();
    } else {
      divide(front, time, Sum);
    }
  }

  void divide(Front& front, Interval time, int64_t Sums::* sum);

  std::vector<Sums> sums_;
  OverlapIndex pauses_;
  Front compute_;
  Front communication_;
  Front kernels_;
  Front busy_;
};

}  // namespace accelkit
