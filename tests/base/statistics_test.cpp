#include "base/statistics.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "base/error.h"

namespace accelkit {
namespace {

double sorted_median(std::vector<int64_t> values) {
  std::ranges::sort(values);
  return (static_cast<double>(values[(values.size() - 1) / 2]) +
          static_cast<double>(values[values.size() / 2])) /
         2;
}

TEST(Statistics, KnownSample) {
  const Statistics found = summarize(std::array<int64_t, 4>{9, 1, 4, 2});
  EXPECT_EQ(std::tuple(found.count, found.total, found.min, found.max), std::tuple(4, 16, 1, 9));
  EXPECT_EQ(std::pair(found.mean, found.median), std::pair(4.0, 3.0));
  EXPECT_NEAR(found.stddev, 3.5590, 1e-4);
}

TEST(Statistics, SpreadSurvivesALargeMean) {
  constexpr int64_t base = 1'000'000'000'000;
  EXPECT_DOUBLE_EQ(summarize(std::array{base - 1, base, base + 1}).stddev, 1);
}

TEST(Statistics, MedianOfLargeSamplesIsExact) {
  std::mt19937_64 random(1);
  for (int bits = 0; bits < 48; ++bits) {
    std::vector<int64_t> values(5000 + bits);
    for (int64_t& value : values)
      value = static_cast<int64_t>(random() % (1ULL << random() % (bits + 1))) - 7;
    EXPECT_EQ(summarize(values).median, sorted_median(values)) << bits;
  }
  std::vector<int64_t> two_heaps(5000, 1);
  two_heaps.resize(10000, 1'000'000);
  EXPECT_EQ(summarize(two_heaps).median, 500'000.5);
}

TEST(Statistics, MarginHasStudentsQuantileForAnyCount) {
  // Against one value, there are count - 1 degrees of freedom.
  for (const auto& [count, t] : {std::pair(2, 12.7062), {10, 2.2622}, {121, 1.9799}}) {
    std::vector<double> sample(count);
    std::iota(sample.begin(), sample.end(), 0);
    const double error = std::sqrt((count + 1) * (count + 1) / 12.0);
    EXPECT_NEAR(*margin_of_difference(sample, std::array{0.0}) / error, t, 1e-4);
  }
}

TEST(Statistics, RefusesToWrapAround) {
  EXPECT_THROW(summarize(std::vector<int64_t>(5, int64_t{1} << 61)), Error);
}

RC_GTEST_PROP(Statistics, RepeatedValuesEqualTheirExpansion, (const std::vector<int16_t>& values)) {
  std::vector<RepeatedValue> repeated;
  std::vector<int64_t> expanded;
  for (const int16_t value : values) {
    repeated.push_back({value, *rc::gen::inRange(1, 5)});
    expanded.insert(expanded.end(), repeated.back().times, value);
  }
  const Statistics a = summarize(repeated);
  const Statistics b = summarize(expanded);
  RC_ASSERT(std::tuple(a.count, a.total, a.min, a.max, a.median) ==
            std::tuple(b.count, b.total, b.min, b.max, b.median));
  RC_ASSERT(std::abs(a.stddev - b.stddev) < 1e-6);
}

TEST(Statistics, SplitKeepsEveryObservedValueInOrder) {
  std::vector<int64_t> values;
  std::vector<uint32_t> groups;
  std::vector<Column<int64_t>> expected(4);
  for (int64_t i = 0; i < 300'001; ++i) {
    values.push_back(i % 11 == 0 ? no_value : i);
    groups.push_back(i % 3);
    if (i % 11 != 0) expected[i % 3].push_back(i);
  }
  EXPECT_TRUE(split_by_group(values, groups, 4) == expected);
}

TEST(Statistics, TheMediansDifferOnlyForAnEvenCount) {
  EXPECT_EQ(median({9, 1, 4}), 4);
  EXPECT_EQ(lower_median({9, 1, 4}), 4);
  EXPECT_EQ(upper_median({9, 1, 4}), 4);
  EXPECT_EQ(median({9, 1, 4, 2}), 3);
  EXPECT_EQ(lower_median({9, 1, 4, 2}), 2);
  EXPECT_EQ(upper_median({9, 1, 4, 2}), 4);
}

}  // namespace
}  // namespace accelkit
