// Fits one clock to another, from events that both of them timed.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "model/events.h"

namespace accelkit {

// Maps the times of one clock to another's. It never changes the order of two times.
struct ClockCorrection {
  int64_t pivot = 0;
  int64_t shift = 0;  // what is added to a time at the pivot
  double slope = 0;   // how much more is added for each later nanosecond

  [[nodiscard]] int64_t shift_at(int64_t time) const {
    return shift + std::llrint(slope * static_cast<double>(time - pivot));
  }
  [[nodiscard]] int64_t operator()(int64_t time) const { return time + shift_at(time); }

  // Returns the correction that applies this one and then `next`.
  [[nodiscard]] ClockCorrection then(const ClockCorrection& next) const;
  [[nodiscard]] ClockCorrection inverse() const;
};

// One instant, as each of two clocks gave it.
struct TimePair {
  int64_t own;
  int64_t other;
};

struct ClockFit {
  ClockCorrection correction;  // from the own clock to the other
  double jitter = 0;           // the median distance between a pair's times, once corrected
  double error = 0;            // how far a corrected time may be off, in nanoseconds
  int64_t pairs_used = 0;      // all but the outliers
};

// The pairs are in order of own time, and almost half of them may be outliers. The error holds for
// all of `span`, which is on the own clock. Returns nothing if there are fewer than three pairs, or
// if they show a drift that no clock has.
std::optional<ClockFit> fit_clock(std::span<const TimePair> pairs, Interval span);

}  // namespace accelkit
