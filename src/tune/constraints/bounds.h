// Interval and congruence arithmetic: what can be said of an operation's result when its operands
// are known only roughly. Every rule may say too little, and none may rule out a possible result.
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

// Bounds that hold the values of both.
Bounds joined(const Bounds& a, const Bounds& b);

// The bounds, for values that are known to lie from `first` to `last`.
Bounds narrowed(const Bounds& bounds, const Value& first, const Value& last);

// Nothing if the bounds hold both true and false values.
std::optional<bool> truth_of(const Bounds& bounds);

// Bounds of only the true values, or only the false ones.
Bounds given_truth(const Bounds& bounds, bool truth);

using OperationRule = Bounds (*)(const Bounds&, const Bounds&);

// The rule for an operation that find_operation() knows.
OperationRule find_rule(std::string_view symbol);

// The bounds of a function's result. `function` is what find_function() gives for `name`.
Bounds bounds_of_call(std::string_view name, Function function, std::span<const Bounds> arguments);

}  // namespace accelkit::tune
