#pragma once

#include <cstdint>
#include <vector>

namespace accelkit::capture {

// A clock may count from anywhere, and only the differences between its times mean anything.
constexpr int64_t add_wrapping(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t subtract_wrapping(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

// Carries a device's times over to the host's clock.
class DeviceClock {
 public:
  // The device's clock read `device_time` at some host time from `earliest` to `latest`.
  struct Sample {
    int64_t device_time;
    int64_t earliest;
    int64_t latest;
  };

  explicit DeviceClock(std::vector<Sample> samples = {});

  // What to add to a device time. Exactly 0 where the samples allow that the clocks are one.
  [[nodiscard]] int64_t offset_at(int64_t device_time) const;

 private:
  // Clocks drift, so an offset holds only for as long as it satisfies every sample.
  struct Stretch {
    int64_t device_start;
    int64_t least_offset;
    int64_t most_offset;
  };
  std::vector<Stretch> stretches_;
};

}  // namespace accelkit::capture
