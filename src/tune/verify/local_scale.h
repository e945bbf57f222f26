// Estimates the typical magnitude of the golden around each element. An element that is small only
// because a sum cancelled has the error of its larger neighbours, but a row that is small as a
// whole does not. Outliers and masking constants, such as attention's -1e9, say nothing about the
// errors beside them.
#pragma once

#include <cstdint>

#include "tune/verify/element_type.h"
#include "tune/verify/tolerance.h"

namespace accelkit::tune::verify {

inline constexpr size_t segment_length = 16;
inline constexpr size_t segment_count = block_length / segment_length;

// The top 16 bits of a double's magnitude, which is about 16 times its binary logarithm.
using Level = int16_t;
using Levels = std::array<Level, segment_count>;

// Statistics of each segment of a block. The ordinary values of a segment are those that are
// finite, not zero, and below its largest value, which may be a mask or an outlier.
struct Segments {
  Levels largest{};
  Levels largest_ordinary{};
  Levels median{};     // The median of the ordinary values.
  Levels is_sparse{};  // A sparse segment has too few ordinary values to estimate a scale.
  Levels is_smooth{};  // A smooth segment may be small only because a curve crosses zero nearby.
};

Segments segments_of(const Block& golden);

// Sets the error that each element of a block is allowed however small it is itself.
void fill_least_errors(const Segments& before, const Segments& block, const Segments& after,
                       const Tolerance& tolerance, Block& least_errors);

// Finds the typical magnitude of a whole golden, for its sparse and its smooth segments.
class ScaleSurvey {
 public:
  void add(const Segments& segments);
  void add(const ScaleSurvey& more);

  // Returns whether any segment is sparse or smooth.
  [[nodiscard]] bool is_needed() const { return is_needed_; }
  // The scales are zero if the whole golden is zero.
  void set_scales(Tolerance& tolerance) const;

 private:
  bool is_needed_ = false;
  int64_t median_sum_ = 0;
  int64_t median_count_ = 0;
  int64_t largest_sum_ = 0;
  int64_t largest_count_ = 0;
};

}  // namespace accelkit::tune::verify
