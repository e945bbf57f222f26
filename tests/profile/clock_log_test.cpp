#include "profile/external/clock_log.h"

#include <gtest/gtest.h>

namespace accelkit {
namespace {

TEST(VendorClock, FollowsASlewBetweenPairsAndHoldsBeyondThem) {
  constexpr int64_t epoch = 1'736'408'883'704'643'212;
  constexpr int64_t second = 1'000'000'000;
  const std::vector<ClockPair> pairs{
      {epoch, 0}, {epoch + second, second + 500'000}, {epoch + 2 * second, 2 * second + 500'000}};
  EXPECT_EQ(on_our_clock(epoch - 7, pairs), -7);
  EXPECT_EQ(on_our_clock(epoch + second / 2 + 1, pairs), second / 2 + 250'001);
  EXPECT_EQ(on_our_clock(epoch + second + 1, pairs), second + 500'001);
  EXPECT_EQ(on_our_clock(epoch + 9 * second, pairs), 9 * second + 500'000);
}

}  // namespace
}  // namespace accelkit
