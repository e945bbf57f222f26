#include "readers/capture/device_clock.h"

#include <gtest/gtest.h>

namespace accelkit::capture {
namespace {

TEST(DeviceClock, LeavesTheHostsOwnClockAlone) {
  EXPECT_EQ(DeviceClock().offset_at(5), 0);
  EXPECT_EQ(DeviceClock({{105, 100, 110}, {230, 200, 900}}).offset_at(500), 0);
}

TEST(DeviceClock, ABlockingCallDoesNotLoosenTheFit) {
  const DeviceClock clock({{1'000'050, 0, 100'000}, {1'200'002, 200'000, 200'010}});
  EXPECT_NEAR(clock.offset_at(1'000'050), -1'000'000, 2);
}

TEST(DeviceClock, FollowsDrift) {
  const auto device_time = [](int64_t host) { return host + host / 10'000 + 77'000'000'000; };
  std::vector<DeviceClock::Sample> samples;
  for (int64_t host = 0; host < 10'000'000'000; host += 1'000'000) {
    samples.push_back({device_time(host), host - 1000, host + 2000});
  }
  const DeviceClock clock(samples);
  for (int64_t host = 0; host < 10'000'000'000; host += 123'456'789) {
    EXPECT_NEAR(device_time(host) + clock.offset_at(device_time(host)), host, 3000);
  }
}

}  // namespace
}  // namespace accelkit::capture
