#include "readers/capture/device_clock.h"

#include <algorithm>

namespace accelkit::capture {

DeviceClock::DeviceClock(std::vector<Sample> samples) {
  std::ranges::sort(samples, {}, &Sample::device_time);
  for (const auto [device_time, earliest, latest] : samples) {
    const Stretch alone{device_time, subtract_wrapping(earliest, device_time),
                        subtract_wrapping(latest, device_time)};
    if (stretches_.empty() || alone.least_offset > stretches_.back().most_offset ||
        alone.most_offset < stretches_.back().least_offset) {
      stretches_.push_back(alone);
    } else {
      Stretch& last = stretches_.back();
      last.least_offset = std::max(last.least_offset, alone.least_offset);
      last.most_offset = std::min(last.most_offset, alone.most_offset);
    }
  }
}

int64_t DeviceClock::offset_at(int64_t device_time) const {
  if (stretches_.empty()) return 0;
  auto stretch = std::ranges::upper_bound(stretches_, device_time, {}, &Stretch::device_start);
  if (stretch != stretches_.begin()) --stretch;
  if (stretch->least_offset <= 0 && stretch->most_offset >= 0) return 0;
  // A driver stamps a command early in the call that queues it, and a blocking call ends long
  // after.
  return stretch->least_offset;
}

}  // namespace accelkit::capture
