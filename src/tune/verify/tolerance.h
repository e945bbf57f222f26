#pragma once

#include <optional>

namespace accelkit::tune::verify {

// What a floating-point type's rounding and underflow can do to a right result.
struct Precision {
  double underflow;   // errors up to this are allowed at any magnitude
  double sum_noise;   // of an accumulator, relative to the largest values that went through it
  double resolution;  // values that differ by this fraction must differ in a right output too
};

// An element may be off by absolute + relative * |golden|. With a type's precision, it may instead
// be off by relative * scale, since a sum that cancels keeps the error of its terms.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  std::optional<Precision> precision = {};
  std::optional<double> fixed_scale = {};  // otherwise each element's comes from its neighbours
  double sparse_scale = 0;                 // where those are mostly zeros or masks
  double smooth_scale = 0;  // for the accumulator's noise, where they follow a smooth curve

  [[nodiscard]] bool has_local_scale() const { return precision && !fixed_scale; }
};

}  // namespace accelkit::tune::verify
