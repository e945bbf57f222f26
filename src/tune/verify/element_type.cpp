#include "tune/verify/element_type.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "tune/verify/simd.h"

namespace accelkit::tune::verify {
namespace {

static_assert(std::endian::native == std::endian::little);
static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold any 64-bit integer");

struct Half {
  uint16_t bits;
};
struct BrainFloat {
  uint16_t bits;
};

// Masks stand for branches, so that a loop of these is vectorised.
[[gnu::always_inline]] inline float number(Half half) {
  const int32_t magnitude = half.bits & 0x7fff;
  const int32_t is_subnormal = -static_cast<int32_t>(magnitude < 0x0400);
  const int32_t is_not_finite = -static_cast<int32_t>(magnitude >= 0x7c00);
  const int32_t normal = ((magnitude << 13) + ((127 - 15) << 23)) | (is_not_finite & 0x7f800000);
  const auto subnormal = std::bit_cast<int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const int32_t sign = (half.bits & 0x8000) << 16;
  return std::bit_cast<float>(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

[[gnu::always_inline]] inline float number(BrainFloat value) {
  return std::bit_cast<float>(static_cast<uint32_t>(value.bits) << 16);
}

template <class Number>
[[gnu::always_inline]] inline Number number(Number value) {
  return value;
}

template <class Stored, size_t Count, class Value>
[[gnu::always_inline]] inline void convert(const char* __restrict elements,
                                           Value* __restrict values) {
  for (size_t i = 0; i < Count; ++i) {
    Stored stored;
    std::memcpy(&stored, elements + i * sizeof stored, sizeof stored);
    values[i] = static_cast<Value>(number(stored));
  }
}

template <size_t Count, class Value>
[[gnu::always_inline]] inline void convert(ElementType type, const char* elements, Value* values) {
  if (type == fp16) return convert<Half, Count>(elements, values);
  if (type == bf16) return convert<BrainFloat, Count>(elements, values);
  if (type == fp32) return convert<float, Count>(elements, values);
  if (type == fp64) return convert<double, Count>(elements, values);
  if (type.kind == Kind::signed_integer) {
    if (type.bytes == 1) return convert<int8_t, Count>(elements, values);
    if (type.bytes == 2) return convert<int16_t, Count>(elements, values);
    if (type.bytes == 4) return convert<int32_t, Count>(elements, values);
    return convert<int64_t, Count>(elements, values);
  }
  if (type.bytes == 1) return convert<uint8_t, Count>(elements, values);
  if (type.bytes == 2) return convert<uint16_t, Count>(elements, values);
  if (type.bytes == 4) return convert<uint32_t, Count>(elements, values);
  return convert<uint64_t, Count>(elements, values);
}

}  // namespace

std::string ElementType::name() const {
  constexpr std::array prefixes{"fp", "bf", "int", "uint"};
  return prefixes.at(static_cast<size_t>(kind)) + std::to_string(8 * bytes);
}

ElementType parse_element_type(std::string_view name) {
  if (name == "bf16" || name == "bfloat16") return bf16;
  for (const ElementType type : {fp16, fp32, fp64}) {
    if (name == type.name() || name == fmt::format("float{}", 8 * type.bytes)) return type;
  }
  for (const Kind kind : {Kind::signed_integer, Kind::unsigned_integer}) {
    for (const size_t bytes : {1, 2, 4, 8}) {
      if (const ElementType type{kind, bytes}; name == type.name()) return type;
    }
  }
  throw UsageError(
      "'{}' is not a type; there are fp16, bf16, fp32, fp64, int8 to int64, and uint8 to uint64",
      name);
}

std::optional<ElementType> widened(ElementType type, size_t bytes) {
  if (bytes == type.bytes) return type;
  if (bytes < type.bytes || bytes > 8 || !std::has_single_bit(bytes)) return std::nullopt;
  return ElementType{type.is_integer() ? type.kind : Kind::ieee_float, bytes};
}

ACCELKIT_WIDE_VECTORS void decode(ElementType type, const char* elements, Block& values) {
  convert<block_length>(type, elements, values.data());
}

long double exact_value(ElementType type, const char* element) {
  long double value = 0;
  convert<1>(type, element, &value);
  return value;
}

}  // namespace accelkit::tune::verify
