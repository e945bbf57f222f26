#include "tune/constraints/value.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>
#include <map>

#include "base/error.h"

namespace accelkit::tune {
namespace {

using Operand = const Value&;
using Operands = std::span<const Value>;

// Without this limit, derived values that each double a text would soon fill the memory.
constexpr size_t max_text_bytes = 1 << 17;

bool are_whole(Operand a, Operand b) {
  return std::holds_alternative<int64_t>(a) && std::holds_alternative<int64_t>(b);
}

int64_t whole_of(Operand value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  throw Error("{} is not a whole number", text_of(value));
}

Value defined(double number) {
  if (!std::isfinite(number)) throw Undefined();
  return number;
}

Value rounded(double whole) {
  return std::abs(whole) < 0x1p63 ? Value(static_cast<int64_t>(whole)) : defined(whole);
}

Value truth(bool is_so) {
  return int64_t{is_so ? 1 : 0};
}

Value add(Operand a, Operand b) {
  if (std::holds_alternative<std::string>(a) && a.index() == b.index()) {
    std::string text = text_of(a) + text_of(b);
    if (text.size() > max_text_bytes) throw Error("a text is longer than {} bytes", max_text_bytes);
    return text;
  }
  int64_t sum = 0;
  if (are_whole(a, b) && !__builtin_add_overflow(whole_of(a), whole_of(b), &sum)) return sum;
  return defined(number_of(a) + number_of(b));
}

Value subtract(Operand a, Operand b) {
  int64_t difference = 0;
  if (are_whole(a, b) && !__builtin_sub_overflow(whole_of(a), whole_of(b), &difference))
    return difference;
  return defined(number_of(a) - number_of(b));
}

Value multiply(Operand a, Operand b) {
  int64_t product = 0;
  if (are_whole(a, b) && !__builtin_mul_overflow(whole_of(a), whole_of(b), &product))
    return product;
  return defined(number_of(a) * number_of(b));
}

// As in Python, the remainder has the divisor's sign.
Value remainder(Operand a, Operand b) {
  const auto signed_like = [](auto rest, auto divisor) {
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
  };
  if (number_of(b) == 0) throw Undefined();
  if (!are_whole(a, b)) return signed_like(std::fmod(number_of(a), number_of(b)), number_of(b));
  return whole_of(b) == -1 ? 0 : signed_like(whole_of(a) % whole_of(b), whole_of(b));
}

Value floor_divide(Operand a, Operand b) {
  const Value multiple = subtract(a, remainder(a, b));
  if (!are_whole(multiple, b)) return std::round(number_of(multiple) / number_of(b));
  return whole_of(b) == -1 ? subtract(0, a) : whole_of(multiple) / whole_of(b);
}

Value power(Operand a, Operand b) {
  const double estimate = std::pow(number_of(a), number_of(b));
  if (!are_whole(a, b) || whole_of(b) < 0 || std::abs(estimate) >= 0x1p63) return defined(estimate);
  if (std::abs(estimate) <= 1) return rounded(estimate);
  Value product = 1;
  for (int64_t i = 0; i < whole_of(b); ++i) product = multiply(product, a);
  return product;
}

Value two_to_the(Operand bits) {
  if (whole_of(bits) < 0) throw Undefined();
  return power(2, bits);
}

std::partial_ordering compare(Operand a, Operand b) {
  return a.index() == b.index() ? a <=> b : number_of(a) <=> number_of(b);
}

bool are_equal(Operand a, Operand b) {
  return std::holds_alternative<std::string>(a) == std::holds_alternative<std::string>(b) &&
         compare(a, b) == std::partial_ordering::equivalent;
}

bool is_less(Operand a, Operand b) {
  return std::is_lt(compare(a, b));
}

template <double (*Round)(double)>
Value to_whole(Operands x) {
  return std::holds_alternative<int64_t>(x[0]) ? x[0] : rounded(Round(number_of(x[0])));
}

template <double (*Compute)(double)>
Value of_number(Operands x) {
  return defined(Compute(number_of(x[0])));
}

}  // namespace

Value parse_value(const std::string& text) {
  const auto is_all = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (int64_t whole = 0; is_all(whole)) return whole;
  if (double number = 0; is_all(number) && std::isfinite(number)) return number;
  return text;
}

std::string text_of(Operand value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

bool is_true(Operand value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? !text->empty() : number_of(value) != 0;
}

double number_of(Operand value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  throw Error("'{}' is not a number", std::get<std::string>(value));
}

Operation find_operation(std::string_view symbol) {
  static const std::map<std::string_view, Operation> operations{
      {"+", add},
      {"-", subtract},
      {"*", multiply},
      {"/", [](Operand a, Operand b) { return defined(number_of(a) / number_of(b)); }},
      {"//", floor_divide},
      {"%", remainder},
      {"**", power},
      {"<<", [](Operand a, Operand b) { return multiply(whole_of(a), two_to_the(b)); }},
      {">>", [](Operand a, Operand b) { return floor_divide(whole_of(a), two_to_the(b)); }},
      {"&", [](Operand a, Operand b) { return Value(whole_of(a) & whole_of(b)); }},
      {"|", [](Operand a, Operand b) { return Value(whole_of(a) | whole_of(b)); }},
      {"^", [](Operand a, Operand b) { return Value(whole_of(a) ^ whole_of(b)); }},
      {"==", [](Operand a, Operand b) { return truth(are_equal(a, b)); }},
      {"!=", [](Operand a, Operand b) { return truth(!are_equal(a, b)); }},
      {"<", [](Operand a, Operand b) { return truth(is_less(a, b)); }},
      {">", [](Operand a, Operand b) { return truth(is_less(b, a)); }},
      {"<=", [](Operand a, Operand b) { return truth(!is_less(b, a)); }},
      {">=", [](Operand a, Operand b) { return truth(!is_less(a, b)); }},
  };
  const auto found = operations.find(symbol);
  return found == operations.end() ? nullptr : found->second;
}

Function find_function(std::string_view name, size_t arguments) {
  if (name == "min" && arguments > 0)
    return [](Operands x) { return std::ranges::min(x, is_less); };
  if (name == "max" && arguments > 0)
    return [](Operands x) { return std::ranges::max(x, is_less); };
  if (name == "pow" && arguments == 2) return [](Operands x) { return power(x[0], x[1]); };
  static const std::map<std::string_view, Function> of_one{
      {"abs", [](Operands x) { return is_less(x[0], 0) ? subtract(0, x[0]) : x[0]; }},
      {"bool", [](Operands x) { return truth(is_true(x[0])); }},
      {"float", [](Operands x) { return Value(number_of(x[0])); }},
      {"int", to_whole<trunc>},
      {"round", to_whole<nearbyint>},
      {"ceil", to_whole<ceil>},
      {"floor", to_whole<floor>},
      {"sqrt", of_number<sqrt>},
      {"log", of_number<log>},
      {"log2", of_number<log2>},
  };
  const auto found = of_one.find(name);
  return found == of_one.end() || arguments != 1 ? nullptr : found->second;
}

}  // namespace accelkit::tune
