#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/column.h"

namespace accelkit {

// Exact statistics of a sample. All are zero for an empty one.
struct Statistics {
  int64_t count = 0;
  int64_t total = 0;
  int64_t min = 0;
  int64_t max = 0;
  double mean = 0;
  double median = 0;  // of an even count, the mean of the middle two
  double stddev = 0;  // divides by count - 1, and is 0 for one value
};

struct RepeatedValue {
  int64_t value;
  int64_t times;
};

// Both throw Error if the total does not fit 64 bits.
Statistics summarize(std::span<const int64_t> sample);
Statistics summarize(std::vector<RepeatedValue> sample);

// These three need at least one value. Of an even count, the first returns the mean of the middle
// two, and the others return the lower and the upper of those.
double median(std::vector<double> values);
int64_t lower_median(std::vector<int64_t> values);
double upper_median(std::vector<double> values);

// Adds values to a sample, which is then sorted and has one entry for each value.
void count_values(std::span<const int64_t> more, std::vector<RepeatedValue>& sample);

// Splits values into one sample per group, on all cores, and leaves out no_value.
// Each of `groups` is below `group_count`.
std::vector<Column<int64_t>> split_by_group(std::span<const int64_t> values,
                                            std::span<const uint32_t> groups, size_t group_count);

// How far apart the means of two samples may be by chance alone: half the width of the 95%
// confidence interval of their difference, by Welch's t-test. A sample of one is taken to vary as
// the other does. Nothing if both are.
std::optional<double> margin_of_difference(std::span<const double> a, std::span<const double> b);

[[noreturn]] void fail_on_overflow();

// Adds to a total, and throws Error rather than wrap around.
inline void accumulate(int64_t& total, int64_t value) {
  if (__builtin_add_overflow(total, value, &total)) fail_on_overflow();
}

// 100 * part / whole, or 0 when the whole is nothing.
double percent(double part, double whole);

}  // namespace accelkit
