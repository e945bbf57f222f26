#include "tune/cover/cover.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "tune/tune.h"

namespace accelkit::tune {
namespace {

using Shape = std::vector<std::string>;

// A tuning of one parameter, whose trials are computed.
class ComputedTuning {
 public:
  // Returns the time of a value of the parameter on a case, or nothing for a failure.
  using Time = std::function<std::optional<double>(size_t, uint32_t)>;

  ComputedTuning(std::vector<Shape> shapes, uint32_t values, Time time)
      : spec{.cases = {{{"M", "M"}, {"N", "N"}}, std::move(shapes)}},
        time_(std::move(time)),
        journal_(spec.cases.rows.size()) {
    std::vector<std::string> words;
    for (uint32_t value = 0; value < values; ++value) words.push_back(std::to_string(value));
    spec.parameters = {parameter_of("x", words)};
    for (size_t index = 0; index < journal_.size(); ++index) {
      std::map<double, uint32_t> ranked;
      for (uint32_t value = 0; value < values; ++value) {
        if (const std::optional<double> taken = time_(index, value)) ranked.emplace(*taken, value);
      }
      winners_.push_back(ranked.empty() ? std::nullopt
                                        : std::optional(Point{ranked.begin()->second}));
    }
  }

  Cover cover(size_t most) {
    return find_cover(
        spec, most,
        {winners_, [&](size_t index) { return journal_[index]; },
         [&](size_t index, const std::vector<Point>& points, bool /*are_chosen*/) {
           std::vector<Trial> trials;
           for (const Point& point : points) {
             const std::optional<double> taken = time_(index, point[0]);
             trials.push_back(taken ? Trial{.values = {*taken}} : Trial{Outcome::crashed});
             journal_[index].push_back(
                 {{}, words_of(spec, point), std::string(cover_final), trials.back()});
           }
           return trials;
         }});
  }

  Spec spec;

 private:
  Time time_;
  std::vector<std::vector<Entry>> journal_;
  std::vector<std::optional<Point>> winners_;
};

// Case i has M = 1 + i / side and N = 1 + i % side.
std::vector<Shape> square(int side) {
  std::vector<Shape> shapes;
  for (int i = 0; i < side * side; ++i)
    shapes.push_back({std::to_string(1 + i / side), std::to_string(1 + i % side)});
  return shapes;
}

TEST(Cover, FindsSplitsThatPayOnlyTogether) {
  const Cover cover = ComputedTuning(square(8), 2, [](size_t i, uint32_t x) {
                        return ((i / 8 < 4) != (i % 8 < 4)) == (x == 1) ? 1.0 : 2.0;
                      }).cover(2);
  EXPECT_EQ(cover.losses.back().worst, 0);
  EXPECT_EQ(cover.rule.tree.leaves(), 4);
}

TEST(Cover, SplitsByDivisorWhereAConstraintDoes) {
  ComputedTuning tuning(square(16), 2, [](size_t i, uint32_t x) {
    return x == 1 ? 2.0 : i % 4 == 3 ? 1.0 : 3.0;
  });
  tuning.spec.constraints = {"x == 1 or N % 4 == 0"};
  const Cover cover = tuning.cover(2);
  ASSERT_EQ(cover.rule.tree.leaves(), 2);
  EXPECT_EQ(cover.rule.tree.condition->kind, Condition::Kind::multiple_of);
  EXPECT_EQ(cover.rule.tree.condition->operand, Value(4));
  EXPECT_TRUE(cover.rule.exceptions.empty());
}

TEST(Cover, GivesUpTheBestSingleConfigurationForABetterPair) {
  const std::vector<std::vector<double>> times{{1, 1.5, 9}, {2, 1.9, 2}, {9, 1.5, 1}};
  const Cover cover =
      ComputedTuning({{"1", "a"}, {"1", "b"}, {"1", "c"}}, 3, [&](size_t i, uint32_t x) {
        return times[i][x];
      }).cover(2);
  EXPECT_THAT(cover.configurations, testing::UnorderedElementsAre(Point{0}, Point{2}));
  EXPECT_DOUBLE_EQ(cover.losses[0].worst, 0.5);
  EXPECT_NEAR(cover.losses[1].worst, 2 / 1.9 - 1, 1e-12);
}

// All configurations are equally fast. Against the trials that chose the winners, the cover would
// seem to lose 9%; by those that chose the cover, it would seem to gain.
TEST(Cover, NoiseAloneIsNoLossOnAverage) {
  Random random(1);
  std::normal_distribution noise(0.0, 0.05);
  double mean = 0;
  constexpr int tunings = 100;
  for (int i = 0; i < tunings; ++i) {
    const Cover cover = ComputedTuning(square(3), 16, [&](size_t, uint32_t) {
                          return std::exp(noise(random));
                        }).cover(3);
    mean += cover.losses.back().mean / tunings;
  }
  EXPECT_NEAR(mean, 0, 0.008);
}

TEST(Cover, NeverGivesWhatFailedAndRunsNothingTwice) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    std::set<std::pair<size_t, uint32_t>> failed;
    ComputedTuning tuning(square(5), 6, [&](size_t i, uint32_t x) -> std::optional<double> {
      if (!failed.contains({i, x}) && random() % 5 != 0) return 1 + random() % 100;
      failed.emplace(i, x);
      return std::nullopt;
    });
    const size_t most = 1 + seed % 4;
    const Cover cover = tuning.cover(most);
    EXPECT_LE(cover.configurations.size(), most);
    EXPECT_LE(cover.rule.tree.leaves(), 3 * most);
    const Shapes shapes = shapes_of(tuning.spec.cases);
    const Cover again = tuning.cover(most);
    EXPECT_EQ(again.new_trials, 0);
    EXPECT_EQ(again.configurations, cover.configurations);
    for (const size_t i : shapes.distinct) {
      const std::optional<size_t> given = cover.rule.configuration_of(shapes, i);
      EXPECT_FALSE(given && failed.contains({i, cover.configurations[*given][0]}));
      EXPECT_EQ(again.rule.configuration_of(shapes, i), given);
    }
  }
}

TEST(Cover, TrialsGrowWithTheCasesAlone) {
  const Cover cover = ComputedTuning(square(20), 400, [](size_t i, uint32_t x) {
                        return 100 + std::abs(static_cast<double>(i) - x);
                      }).cover(4);
  EXPECT_EQ(cover.distinct_winners, 400);
  EXPECT_LE(cover.new_trials, 400 * (most_cover_candidates + 1 + 4 + 1));
  EXPECT_LT(cover.losses.back().mean, 0.27);  // Four evenly spaced values would lose 24%.
}

}  // namespace
}  // namespace accelkit::tune
