// Interval and congruence arithmetic, which bounds an operation's result from the bounds of its
// operands. A rule may give bounds that are too wide, but must never exclude a possible result.
#pragma once

#include <cmath>
#include <optional>

#include "tune/constraints/value.h"

namespace accelkit::tune {

// The default bounds hold any value, even text.
struct Bounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  // If this is set, each value below 2^53 in size is `residue` plus a multiple of `modulus`.
  // Larger values may have been rounded.
  bool is_whole = false;
  int64_t modulus = 1;
  int64_t residue = 0;

  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
};

// Whole numbers below this size are exact as doubles.
inline constexpr double exact_limit = 0x1p53;

Bounds bounds_of(const Value& value);

// Returns bounds that hold the values of both.
Bounds joined(const Bounds& a, const Bounds& b);

// Narrows the bounds to values that are known to lie from `first` to `last`.
Bounds narrowed(const Bounds& bounds, const Value& first, const Value& last);

// Returns the truth of all values within the bounds, or nothing if some are true and some false.
std::optional<bool> truth_of(const Bounds& bounds);

// Returns the bounds of only the true values, or of only the false ones.
Bounds given_truth(const Bounds& bounds, bool truth);

using OperationRule = Bounds (*)(const Bounds&, const Bounds&);

// Returns the rule for an operation that find_operation() knows.
OperationRule find_rule(std::string_view symbol);

// Returns the bounds of a function's result. `function` is what find_function() gives for `name`.
Bounds bounds_of_call(std::string_view name, Function function, std::span<const Bounds> arguments);

}  // namespace accelkit::tune
