#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace accelkit::tune::verify {

enum class Kind { ieee_float, brain_float, signed_integer, unsigned_integer };

struct ElementType {
  Kind kind;
  size_t bytes;
  size_t parts = 1;  // A complex number has 2 parts, and `bytes` covers both.

  bool operator==(const ElementType&) const = default;
  [[nodiscard]] bool is_integer() const {
    return kind == Kind::signed_integer || kind == Kind::unsigned_integer;
  }
  [[nodiscard]] bool is_complex() const { return parts == 2; }
  // Returns the type of the real part.
  [[nodiscard]] ElementType part() const { return {kind, bytes / parts}; }
  [[nodiscard]] std::string name() const;
};

inline constexpr ElementType fp16{Kind::ieee_float, 2};
inline constexpr ElementType bf16{Kind::brain_float, 2};
inline constexpr ElementType fp32{Kind::ieee_float, 4};
inline constexpr ElementType fp64{Kind::ieee_float, 8};

constexpr ElementType complex_of(ElementType part) {
  return {part.kind, 2 * part.bytes, 2};
}

// Accepts accelkit's names and NumPy's. Throws UsageError.
ElementType parse_element_type(std::string_view name);

// Returns the type of the same family that has this size, if that is at least as wide.
std::optional<ElementType> widened(ElementType type, size_t bytes);

// Real numbers are worked on in blocks that stay in the first-level cache. A complex element is two
// of them, so the functions below take the type of a part.
inline constexpr size_t block_length = 512;
using Block = std::array<double, block_length>;

// These read a whole block. They are exact, except that 64-bit integers beyond 2^53 are rounded.
// An infinity that equals the golden's has an error of zero.
void decode(ElementType type, const char* elements, Block& values);
void decode_errors(ElementType type, const char* elements, const Block& golden, Block& errors);

// Adds `factor` times the rounding error of each 64-bit integer, which makes differences between
// them exact again.
void add_remainders(ElementType type, const char* elements, double factor, Block& sums);

// Returns one element without any rounding.
long double exact_value(ElementType type, const char* element);

}  // namespace accelkit::tune::verify
