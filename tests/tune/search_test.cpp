#include "tune/search/search.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tune/results/interval.h"

namespace accelkit::tune {
namespace {

// Parameters a, b, c and so on, each from 1 to `values`.
Spec grid(int parameters, int values, std::vector<std::string> constraints = {}) {
  Spec spec{.constraints = std::move(constraints)};
  std::vector<std::string> words;
  for (int value = 1; value <= values; ++value) words.push_back(std::to_string(value));
  for (int i = 0; i < parameters; ++i)
    spec.parameters.push_back(parameter_of(std::string(1, 'a' + i), words));
  return spec;
}

using Cost = std::function<std::optional<double>(const Point&)>;

// The points in order; each must be valid and new.
std::vector<Point> tried(const Spec& spec, Strategy strategy, size_t budget, const Cost& cost,
                         uint64_t seed = 1) {
  Space space(spec, {});
  space.solve(budget);
  Search search(space, strategy, budget, seed);
  std::vector<Point> points;
  while (const std::optional<Point> point = search.next()) {
    EXPECT_TRUE(space.has(*point));
    EXPECT_EQ(std::ranges::count(points, *point), 0);
    points.push_back(*point);
    search.tell({*point, cost(*point)});
  }
  return points;
}

std::optional<double> bowl(const Point& point) {
  double cost = 1;
  for (size_t i = 0; i < point.size(); ++i)
    cost += std::pow(point[i] - 10.0 * static_cast<double>(i + 3), 2);
  return cost;
}

TEST(Search, ASpaceWithinTheBudgetIsExhausted) {
  EXPECT_EQ(tried(grid(2, 6, {"a % b == 0"}), Strategy::model, 14, bowl).size(), 14);
  EXPECT_EQ(tried(grid(2, 6, {"a > 6"}), Strategy::model, 14, bowl).size(), 0);
  EXPECT_EQ(tried(grid(0, 0), Strategy::model, 14, bowl).size(), 1);
}

TEST(Search, TheModelBeatsChanceInABillionPoints) {
  const Spec spec = grid(3, 1000, {"a + b < 1500"});
  const auto best = [&](Strategy strategy) {
    return *bowl(std::ranges::min(tried(spec, strategy, 60, bowl), {}, bowl));
  };
  EXPECT_LT(10 * best(Strategy::model), best(Strategy::random));
}

TEST(Search, FindsPointsWhereHardlyAnyIsValid) {
  EXPECT_EQ(tried(grid(5, 100, {"a == b", "c == 2 * b or c == 7", "a + d + e == 150"}),
                  Strategy::model, 15, bowl)
                .size(),
            15);
}

TEST(Search, GoesOnPastTheModelsMemory) {
  EXPECT_EQ(tried(grid(2, 19), Strategy::model, 330, bowl).size(), 330);
}

TEST(Search, SpendsItsBudgetWhateverTheCosts) {
  const std::vector<Cost> costs{
      [](const Point&) { return std::nullopt; }, [](const Point&) { return 0.0; },
      [](const Point& point) { return point[0] == 0 ? std::optional(1.0) : std::nullopt; }};
  for (const Cost& cost : costs) {
    for (const size_t budget : {1, 9, 11, 24})
      EXPECT_EQ(tried(grid(2, 5), Strategy::model, budget, cost).size(), budget);
  }
}

TEST(Interval, IsStudents) {
  // The logarithms are 0, 1, 2 and so on, so the margin is t times their deviation over the root of
  // n.
  for (const auto& [count, confidence, t] :
       {std::tuple(2, 0.95, 12.706), {3, 0.95, 4.303}, {10, 0.95, 2.262}, {11, 0.99, 3.169}}) {
    std::vector<double> values;
    for (int i = 0; i < count; ++i) values.push_back(std::exp(i));
    const Estimate estimate = geometric_mean(values, confidence);
    EXPECT_NEAR(std::log(estimate.value), (count - 1) / 2.0, 1e-9);
    EXPECT_NEAR(std::log(estimate.high / estimate.value), t * std::sqrt((count + 1) / 12.0), 1e-3);
  }
}

}  // namespace
}  // namespace accelkit::tune
