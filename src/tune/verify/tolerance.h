#pragma once

#include <optional>

namespace accelkit::tune::verify {

// What a floating-point type's rounding and underflow can do to a right result.
struct Precision {
  double underflow;  // Errors up to this are allowed at any magnitude.
  double sum_noise;  // An accumulator's error, relative to the largest values that went through it.
  double resolution;  // Values that differ by this fraction must differ in a right output too.
};

// An element may be off by absolute + relative * |golden|. With a type's precision, it may instead
// be off by relative * scale, since a sum that cancels keeps the error of its terms.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  std::optional<Precision> precision = {};
  // Without a fixed scale, each element's comes from its neighbours.
  std::optional<double> fixed_scale = {};
  double sparse_scale = 0;  // The scale where the neighbours are mostly zeros or masking constants.
  // The scale for the accumulator's noise where the neighbours follow a smooth curve.
  double smooth_scale = 0;

  [[nodiscard]] bool has_local_scale() const { return precision && !fixed_scale; }
};

}  // namespace accelkit::tune::verify
