#include "tune/constraints/bounds.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace accelkit::tune {
namespace {

using Operand = const Bounds&;

// The relative error that bounds allow for rounding, which is a few units in a double's last place.
constexpr double rounding_error = 0x1p-48;

bool is_finite(Operand a) {
  return std::isfinite(a.low) && std::isfinite(a.high);
}

bool is_exact(Operand a) {
  return a.is_whole && a.magnitude() < exact_limit;
}

double slack(double end) {
  return std::abs(end) * rounding_error;
}

// Large ends move outwards, since 64-bit integers are more precise than the doubles that bound
// them.
Bounds between(double low, double high) {
  if (std::abs(low) >= exact_limit) low -= slack(low);
  if (std::abs(high) >= exact_limit) high += slack(high);
  const Bounds bounds{low, high};
  return is_finite(bounds) ? bounds : Bounds();
}

Bounds whole(Bounds bounds, int64_t modulus = 1, int64_t residue = 0) {
  if (!is_finite(bounds)) return bounds;
  bounds.is_whole = true;
  if (bounds.low == bounds.high)
    return {bounds.low, bounds.high, true, 0, std::llround(bounds.low)};
  // A modulus of zero would mean a single value, and a huge one could overflow later.
  if (modulus == 0 || modulus >= static_cast<int64_t>(exact_limit)) return bounds;
  bounds.modulus = modulus;
  bounds.residue = modulus == 1 ? 0 : residue % modulus;
  return bounds;
}

// For an operation that rises or falls with each operand, the extremes are at the corners.
template <class Compute>
Bounds over_corners(Operand a, Operand b, Compute compute) {
  if (!is_finite(a) || !is_finite(b)) return {};
  const auto [low, high] = std::minmax({compute(a.low, b.low), compute(a.low, b.high),
                                        compute(a.high, b.low), compute(a.high, b.high)});
  return between(low, high);
}

Bounds negated(Operand a) {
  return {-a.high, -a.low, a.is_whole, a.modulus, -a.residue};
}

Bounds absolute(Operand a) {
  if (a.low >= 0 || !is_finite(a)) return a;
  if (a.high <= 0) return negated(a);
  return is_exact(a) ? whole({0, a.magnitude()}) : Bounds{0, a.magnitude()};
}

Bounds add(Operand a, Operand b) {
  const Bounds sum = between(a.low + b.low, a.high + b.high);
  if (!is_exact(a) || !is_exact(b)) return sum;
  return whole(sum, std::gcd(a.modulus, b.modulus), a.residue + b.residue);
}

Bounds multiply(Operand a, Operand b) {
  const Bounds product = over_corners(a, b, std::multiplies());
  if (!a.is_whole || !b.is_whole) return product;
  const auto size = [](Operand x) {
    return static_cast<double>(std::max(x.modulus, std::abs(x.residue)));
  };
  if (size(a) * size(b) >= 0x1p62) return whole(product);
  return whole(
      product,
      std::gcd(a.modulus * b.modulus, std::gcd(a.modulus * b.residue, b.modulus * a.residue)),
      a.residue * b.residue);
}

// A division by zero has no result, so a divisor's bounds need not hold zero.
Bounds as_divisor(Operand b) {
  return b.high > 0 ? given_truth(b, true) : b;
}

Bounds divide(Operand a, Operand b) {
  const Bounds divisor = as_divisor(b);
  if (divisor.low <= 0 && divisor.high >= 0) return {};
  return over_corners(a, divisor, std::divides());
}

Bounds floor_divide(Operand a, Operand b) {
  const Bounds quotient = divide(a, b);
  if (is_exact(a) && is_exact(b))
    return whole({std::floor(quotient.low), std::floor(quotient.high)});
  return between(quotient.low - slack(quotient.low) - 2, quotient.high + slack(quotient.high) + 2);
}

Bounds remainder(Operand a, Operand b) {
  if (!is_finite(b)) return {};
  const Bounds rough{std::min(b.low, 0.0), std::max(b.high, 0.0)};
  if (!is_exact(a) || !is_exact(b)) return rough;
  if (b.low < 0 || b.high == 0) return whole(rough);
  Bounds range{0, b.high - 1};
  // While the quotient stays the same, the remainder is a plain difference.
  if (const Bounds quotient = floor_divide(a, b); quotient.low == quotient.high) {
    const Bounds difference = add(a, negated(multiply(quotient, as_divisor(b))));
    range = {std::max(range.low, difference.low), std::min(range.high, difference.high)};
  }
  return whole(range, std::gcd(a.modulus, std::gcd(b.modulus, b.residue)), a.residue);
}

Bounds power(Operand a, Operand b) {
  const bool is_even = is_exact(b) && b.modulus % 2 == 0 && b.residue % 2 == 0;
  const Bounds base = is_even ? absolute(a) : a;
  const bool is_fixed_and_natural = is_exact(b) && b.low == b.high && b.low >= 0;
  if (base.low < 0 && !is_fixed_and_natural) return {};
  const Bounds corners = over_corners(base, b, [](double x, double y) { return std::pow(x, y); });
  // Unlike the four basic operations, pow() may be off by more than its rounding.
  const Bounds wider =
      between(corners.low - slack(corners.low), corners.high + slack(corners.high));
  if (!is_exact(a) || !is_exact(b) || b.low < 0) return wider;
  return whole({std::ceil(wider.low), std::floor(wider.high)});
}

Bounds two_to_the(Operand bits) {
  return power(bounds_of(2), bits);
}

Bounds bitwise_and(Operand a, Operand b) {
  if (a.low < 0 && b.low < 0) return {};
  return whole({0, std::min(a.low < 0 ? HUGE_VAL : a.high, b.low < 0 ? HUGE_VAL : b.high)});
}

// This also bounds an exclusive or.
Bounds bitwise_or(Operand a, Operand b) {
  return a.low < 0 || b.low < 0 ? Bounds() : whole(between(0, a.high + b.high));
}

Bounds boolean(std::optional<bool> truth) {
  return truth ? bounds_of(*truth ? 1 : 0) : Bounds{0, 1, true};
}

std::optional<bool> opposite(std::optional<bool> truth) {
  return truth ? std::optional(!*truth) : std::nullopt;
}

std::optional<bool> are_equal(Operand a, Operand b) {
  if (a.high < b.low || b.high < a.low) return false;
  if (a.low == a.high && b.low == b.high) return true;
  if (!a.is_whole || !b.is_whole || (!is_exact(a) && !is_exact(b))) return std::nullopt;
  const int64_t modulus = std::gcd(a.modulus, b.modulus);
  if (modulus > 1 && (a.residue - b.residue) % modulus != 0) return false;
  return std::nullopt;
}

std::optional<bool> is_less(Operand a, Operand b) {
  if (a.high < b.low) return true;
  if (a.low >= b.high) return false;
  return std::nullopt;
}

Bounds extreme(std::span<const Bounds> arguments, bool is_maximum) {
  Bounds result = arguments[0];
  for (Operand argument : arguments) {
    if (!is_finite(argument)) return {};
    const auto pick = [&](double x, double y) {
      return is_maximum ? std::max(x, y) : std::min(x, y);
    };
    const Bounds both = joined(result, argument);
    result = {pick(result.low, argument.low), pick(result.high, argument.high), both.is_whole,
              both.modulus, both.residue};
  }
  return result;
}

}  // namespace

Bounds bounds_of(const Value& value) {
  if (std::holds_alternative<std::string>(value)) return {};
  const Bounds point = between(number_of(value), number_of(value));
  return std::holds_alternative<int64_t>(value) ? whole(point) : point;
}

Bounds joined(Operand a, Operand b) {
  const Bounds both{std::min(a.low, b.low), std::max(a.high, b.high)};
  if (!a.is_whole || !b.is_whole) return both;
  return whole(both, std::gcd(std::gcd(a.modulus, b.modulus), a.residue - b.residue), a.residue);
}

Bounds narrowed(Operand bounds, const Value& first, const Value& last) {
  if (!is_finite(bounds)) return bounds;
  return {bounds_of(first).low, bounds_of(last).high, bounds.is_whole, bounds.modulus,
          bounds.residue};
}

std::optional<bool> truth_of(Operand bounds) {
  return opposite(are_equal(bounds, {0, 0, true, 0, 0}));
}

Bounds given_truth(Operand bounds, bool truth) {
  if (!is_finite(bounds)) return bounds;
  if (!truth) return bounds.is_whole ? bounds_of(0) : Bounds{0, 0};
  Bounds result = bounds;
  if (bounds.is_whole && bounds.low == 0 && bounds.high >= 1) result.low = 1;
  return result;
}

OperationRule find_rule(std::string_view symbol) {
  static const std::map<std::string_view, OperationRule> rules{
      {"+", add},
      {"-", [](Operand a, Operand b) { return add(a, negated(b)); }},
      {"*", multiply},
      {"/", divide},
      {"//", floor_divide},
      {"%", remainder},
      {"**", power},
      {"<<", [](Operand a, Operand b) { return multiply(a, two_to_the(b)); }},
      {">>", [](Operand a, Operand b) { return floor_divide(a, two_to_the(b)); }},
      {"&", bitwise_and},
      {"|", bitwise_or},
      {"^", bitwise_or},
      {"==", [](Operand a, Operand b) { return boolean(are_equal(a, b)); }},
      {"!=", [](Operand a, Operand b) { return boolean(opposite(are_equal(a, b))); }},
      {"<", [](Operand a, Operand b) { return boolean(is_less(a, b)); }},
      {">", [](Operand a, Operand b) { return boolean(is_less(b, a)); }},
      {"<=", [](Operand a, Operand b) { return boolean(opposite(is_less(b, a))); }},
      {">=", [](Operand a, Operand b) { return boolean(opposite(is_less(a, b))); }},
  };
  return rules.at(symbol);
}

Bounds bounds_of_call(std::string_view name, Function function, std::span<const Bounds> arguments) {
  Operand x = arguments[0];
  if (name == "min" || name == "max") return extreme(arguments, name == "max");
  if (name == "pow") return power(x, arguments[1]);
  if (name == "abs") return absolute(x);
  if (name == "bool") return boolean(truth_of(x));
  const auto at = [&](double end) {
    const Value argument = end;
    return number_of(function({&argument, 1}));
  };
  if (!is_finite(x)) return {};
  if (name == "float") return {x.low, x.high};
  if (name == "int" || name == "round" || name == "ceil" || name == "floor")
    return whole(between(at(x.low), at(x.high)));
  if (name == "sqrt" && x.high >= 0) return between(at(std::max(x.low, 0.0)), at(x.high));
  if ((name == "log" || name == "log2") && x.low > 0)
    return between(at(x.low) - slack(at(x.low)), at(x.high) + slack(at(x.high)));
  return {};
}

}  // namespace accelkit::tune
