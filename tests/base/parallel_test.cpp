#include "base/parallel.h"

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <stdexcept>

namespace accelkit {
namespace {

TEST(ParallelInOrder, TurnsComeInOrderAlsoWhenLoopsNest) {
  std::vector<size_t> order;
  parallel_in_order(50, [&](size_t task, Turn& turn) {
    std::atomic<size_t> inner = 0;
    parallel_for(task, [&](size_t, size_t) { ++inner; });
    turn.wait();
    order.push_back(inner);
  });
  std::vector<size_t> expected(50);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

TEST(ParallelInOrder, TheEarliestFailureIsTheOneThatIsTold) {
  size_t finished = 0;
  const auto run = [&] {
    parallel_in_order(50, [&](size_t task, Turn& turn) {
      if (task > 7) throw std::runtime_error("later");
      turn.wait();
      if (task == 7) throw std::runtime_error("first");
      ++finished;
    });
  };
  EXPECT_THAT(run, testing::ThrowsMessage<std::runtime_error>(testing::StrEq("first")));
  EXPECT_EQ(finished, 7);
}

}  // namespace
}  // namespace accelkit
