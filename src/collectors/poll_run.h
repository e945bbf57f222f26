// A poll asks whether something has finished, and a program may make millions each second. So a
// thread's consecutive empty polls are merged into one record for each function.
#pragma once

#include <cstddef>
#include <cstdint>

namespace accelkit {

// A run is written out after this long. That bounds both what a kill loses, and how far the place
// of a merged record on the timeline is from that of its calls.
inline constexpr int64_t max_poll_run_nanoseconds = 1'000'000;

// The counts and times of a run of polls. The caller gives each function a slot.
template <size_t Slots>
struct PollRun {
  // Calls `write(slot, start, end, calls)` for each function, and empties the run. The times inside
  // the calls are laid end to end from the run's start, so the time between the calls stays free.
  template <class Write>
  void drain(Write write) {
    int64_t time = start;
    for (size_t slot = 0; slot < Slots; ++slot) {
      if (calls[slot] == 0) continue;
      write(slot, time, time + durations[slot], calls[slot]);
      time += durations[slot];
    }
    *this = {};
  }

  [[nodiscard]] uint64_t total_calls() const {
    uint64_t total = 0;
    for (const uint32_t count : calls) total += count;
    return total;
  }

  int64_t start = 0;
  uint32_t calls[Slots]{};
  int64_t durations[Slots]{};
};

}  // namespace accelkit
