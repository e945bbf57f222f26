#include "tune/verify/local_scale.h"

#include <algorithm>
#include <cstring>

#include "tune/verify/simd.h"

namespace accelkit::tune::verify {
namespace {

constexpr int level_shift = 48;
constexpr Level infinite_level = 0x7ff0;
constexpr Level octave = 16;  // This many levels are a factor of two.

// The scale is 4 times the median magnitude, which is 2.7 standard deviations of normal values, but
// at most twice the segment's largest. PyTorch's attention in 16 bits needs that much.
constexpr double median_factor = 4;
constexpr double largest_factor = 2;

// Row i holds the ith element of every segment, so that one vector works on many segments.
using Columns = std::array<Levels, segment_length>;

double magnitude_of(int64_t level) {
  return std::bit_cast<double>(level << level_shift);
}

// A bit mask replaces the branch, so that the compiler can vectorise loops over this function.
[[gnu::always_inline]] inline Level choose(bool condition, Level yes, Level no) {
  const Level mask = -static_cast<Level>(condition);
  return (yes & mask) | (no & ~mask);
}

[[gnu::always_inline]] inline void transpose_levels(const Block& values, Columns& columns) {
  const auto* bytes = reinterpret_cast<const char*>(values.data()) + level_shift / 8;
  for (size_t segment = 0; segment < segment_count; ++segment) {
#pragma GCC unroll 16
    for (size_t i = 0; i < segment_length; ++i)
      std::memcpy(&columns[i][segment], bytes + (segment * segment_length + i) * 8, sizeof(Level));
  }
}

// Finds each segment's median by a binary search for the highest level that at least half of its
// `counts` values reach. Unlike selection, this works on all segments at once in vectors.
[[gnu::always_inline]] inline Levels medians_of(const Columns& columns, const Levels& counts) {
  Levels medians{};
  Levels limits;
  for (size_t segment = 0; segment < segment_count; ++segment)
    limits[segment] = std::max<Level>(0, counts[segment] - 1);
  for (Level bit = 0x4000; bit > 0; bit >>= 1) {
    for (size_t segment = 0; segment < segment_count; ++segment) {
      const Level trial = medians[segment] | bit;
      Level below = 0;
#pragma GCC unroll 16
      for (const Levels& row : columns) below += row[segment] < trial ? 1 : 0;
      const Level reached = segment_length - below;
      medians[segment] =
          choose(static_cast<Level>(2 * reached) > limits[segment], trial, medians[segment]);
    }
  }
  return medians;
}

// A segment is smooth if its magnitudes only fall and then only rise.
[[gnu::always_inline]] inline Levels smoothness_of(const Columns& columns) {
  Levels has_risen{};
  Levels is_smooth;
  is_smooth.fill(1);
  for (size_t i = 1; i < segment_length; ++i) {
    for (size_t segment = 0; segment < segment_count; ++segment) {
      const Level change = columns[i][segment] - columns[i - 1][segment];
      is_smooth[segment] &= ~choose(change < 0, has_risen[segment], 0);
      has_risen[segment] |= static_cast<Level>(change > 0);
    }
  }
  return is_smooth;
}

}  // namespace

ACCELKIT_WIDE_VECTORS Segments segments_of(const Block& golden) {
  alignas(32) Columns columns;
  transpose_levels(golden, columns);
  Segments segments;
  Levels smallest;
  smallest.fill(infinite_level);
  for (Levels& row : columns) {
    for (size_t segment = 0; segment < segment_count; ++segment) {
      const Level level = row[segment] & 0x7fff;
      row[segment] = choose(level < infinite_level, level, 0);
      segments.largest[segment] = std::max(segments.largest[segment], row[segment]);
      smallest[segment] = std::min(smallest[segment], row[segment]);
    }
  }
  segments.is_smooth = smoothness_of(columns);
  Levels counts{};
  for (Levels& row : columns) {
    for (size_t segment = 0; segment < segment_count; ++segment) {
      // A masking constant that was added to other values may fall on two adjacent levels.
      const Level mask = segments.largest[segment] - 1;
      const Level level = choose(row[segment] < mask, row[segment], 0);
      row[segment] = level;
      counts[segment] += static_cast<Level>(level > 0);
      segments.largest_ordinary[segment] = std::max(segments.largest_ordinary[segment], level);
    }
  }
  segments.median = medians_of(columns, counts);
  for (size_t segment = 0; segment < segment_count; ++segment) {
    // Values that all have one size are not masking constants, however few of them are ordinary.
    const Level bound = smallest[segment] + octave;
    const Level is_mixed =
        choose(smallest[segment] == 0, 1, choose(bound < segments.largest[segment], 1, 0));
    segments.is_sparse[segment] = choose(counts[segment] < Level{segment_length / 2}, is_mixed, 0);
  }
  return segments;
}

ACCELKIT_WIDE_VECTORS void fill_least_errors(const Segments& before, const Segments& block,
                                             const Segments& after, const Tolerance& tolerance,
                                             Block& least_errors) {
  std::array<Level, segment_count + 2> medians{before.median.back()};
  std::ranges::copy(block.median, medians.begin() + 1);
  medians.back() = after.median.front();
  const Precision precision = *tolerance.precision;
  const double relative = tolerance.relative;
  const double sparse_scale = tolerance.sparse_scale;
  const double smooth_scale = tolerance.smooth_scale;
  for (size_t segment = 0; segment < segment_count; ++segment) {
    // A row may start or end within the segment, so the medians beside it count too.
    const Level left = medians[segment];
    const Level right = medians[segment + 2];
    const Level median = std::max(medians[segment + 1], std::max(left, right));
    const double scale = std::max(std::min(median_factor * magnitude_of(median),
                                           largest_factor * magnitude_of(block.largest[segment])),
                                  block.is_sparse[segment] * sparse_scale);
    const double noise =
        precision.sum_noise * std::max(magnitude_of(block.largest_ordinary[segment]),
                                       block.is_smooth[segment] * smooth_scale);
    const double least = std::max(relative * scale, std::max(noise, precision.underflow));
    double* errors = &least_errors[segment * segment_length];
    std::fill_n(errors, segment_length, least);
    // The first or last element may be the only one here of a much larger row.
    errors[0] = std::max(least, precision.sum_noise * magnitude_of(left));
    errors[segment_length - 1] = std::max(least, precision.sum_noise * magnitude_of(right));
  }
}

void ScaleSurvey::add(const Segments& segments) {
  Level is_needed = 0;
  int median_sum = 0;
  int median_count = 0;
  int largest_sum = 0;
  int largest_count = 0;
  for (size_t segment = 0; segment < segment_count; ++segment) {
    is_needed |= segments.is_sparse[segment] | segments.is_smooth[segment];
    median_sum += segments.median[segment];
    median_count += segments.median[segment] > 0 ? 1 : 0;
    largest_sum += segments.largest[segment];
    largest_count += segments.largest[segment] > 0 ? 1 : 0;
  }
  is_needed_ |= is_needed != 0;
  median_sum_ += median_sum;
  median_count_ += median_count;
  largest_sum_ += largest_sum;
  largest_count_ += largest_count;
}

void ScaleSurvey::add(const ScaleSurvey& more) {
  is_needed_ |= more.is_needed_;
  median_sum_ += more.median_sum_;
  median_count_ += more.median_count_;
  largest_sum_ += more.largest_sum_;
  largest_count_ += more.largest_count_;
}

// Lone values, as in an identity matrix, and runs of like values have no median. Their size counts
// only up to 1, since larger ones could be a mask.
void ScaleSurvey::set_scales(Tolerance& tolerance) const {
  const double largest = largest_count_ == 0 ? 0 : magnitude_of(largest_sum_ / largest_count_);
  tolerance.smooth_scale = std::min(1.0, median_factor * largest);
  tolerance.sparse_scale = median_count_ == 0
                               ? std::min(1.0, largest)
                               : median_factor * magnitude_of(median_sum_ / median_count_);
}

}  // namespace accelkit::tune::verify
