#include "analysis/held_memory/growth.h"

#include <gtest/gtest.h>

namespace accelkit {
namespace {

constexpr int64_t step_length = 1000;
constexpr int64_t step_count = 40;
constexpr int64_t block_bytes = 100;

// One block is added in each of the first steps. The last floor then lasts until the program exits.
std::optional<Growth> growth_after(int64_t growing_steps) {
  std::vector<Step> steps;
  std::vector<MemoryFloor> floors;
  for (int64_t i = 0; i < step_count; ++i) {
    const Interval time{i * step_length, (i + 1) * step_length};
    steps.push_back({.host = time, .time = time});
    if (i < growing_steps) floors.push_back({time, {{.bytes = i * block_bytes, .blocks = i}}});
  }
  floors.back().time.end = 5 * step_count * step_length;
  return find_growth(floors, {0, step_count * step_length}, steps, block_bytes);
}

TEST(Growth, IsFoundIfItLastsThroughTheSteps) {
  for (const int64_t growing_steps : {step_count - 3, step_count}) {
    const Growth growth = growth_after(growing_steps).value_or(Growth());
    EXPECT_GT(growth.steps, step_count / 2);
    EXPECT_DOUBLE_EQ(growth.bytes(), growth.steps * block_bytes);
  }
}

TEST(Growth, IsNotFoundIfOneFloorCoversTheLaterSteps) {
  for (const int64_t growing_steps : {12, 20, 30}) EXPECT_FALSE(growth_after(growing_steps));
}

}  // namespace
}  // namespace accelkit
