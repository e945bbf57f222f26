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

// Bit masks replace branches here, so that the compiler can vectorise a loop over this function.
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

// A 64-bit integer in two parts that doubles hold exactly. AVX2 can convert these, but not the
// whole.
template <class High>
struct Wide {
  uint64_t bits;

  [[nodiscard]] double low() const { return static_cast<uint32_t>(bits); }
  [[nodiscard]] double high() const { return static_cast<High>(bits >> 32) * 0x1p32; }
};

template <class Value, class High>
[[gnu::always_inline]] inline Value number_as(Wide<High> wide) {
  return static_cast<Value>(wide.high()) + wide.low();
}

template <class Value, class Stored>
[[gnu::always_inline]] inline Value number_as(Stored stored) {
  if constexpr (std::is_arithmetic_v<Stored>) {
    return stored;
  } else {
    return number(stored);
  }
}

template <class Stored>
[[gnu::always_inline]] inline Stored load(const char* elements, size_t index) {
  Stored stored;
  std::memcpy(&stored, elements + index * sizeof stored, sizeof stored);
  return stored;
}

// Calls `work` with a value of the type that elements are stored in.
template <class Work>
[[gnu::always_inline]] inline auto with_stored(ElementType type, Work work) {
  if (type == fp16) return work(Half{});
  if (type == bf16) return work(BrainFloat{});
  if (type == fp32) return work(float{});
  if (type == fp64) return work(double{});
  const bool is_signed = type.kind == Kind::signed_integer;
  if (type.bytes == 1) return is_signed ? work(int8_t{}) : work(uint8_t{});
  if (type.bytes == 2) return is_signed ? work(int16_t{}) : work(uint16_t{});
  if (type.bytes == 4) return is_signed ? work(int32_t{}) : work(uint32_t{});
  return is_signed ? work(Wide<int32_t>{}) : work(Wide<uint32_t>{});
}

template <class High>
[[gnu::always_inline]] inline void add_remainders(const char* elements, double factor,
                                                  Block& sums) {
  for (size_t i = 0; i < block_length; ++i) {
    const auto wide = load<Wide<High>>(elements, i);
    sums[i] += factor * (wide.high() - number_as<double>(wide) + wide.low());
  }
}

}  // namespace

std::string ElementType::name() const {
  if (is_complex()) return "complex" + std::to_string(8 * bytes);
  constexpr std::array prefixes{"fp", "bf", "int", "uint"};
  return prefixes.at(static_cast<size_t>(kind)) + std::to_string(8 * bytes);
}

ElementType parse_element_type(std::string_view name) {
  if (name == "bf16" || name == "bfloat16") return bf16;
  for (const ElementType type : {fp16, fp32, fp64}) {
    if (name == type.name() || name == fmt::format("float{}", 8 * type.bytes)) return type;
    if (name == complex_of(type).name()) return complex_of(type);
  }
  for (const Kind kind : {Kind::signed_integer, Kind::unsigned_integer}) {
    for (const size_t bytes : {1, 2, 4, 8}) {
      if (const ElementType type{kind, bytes}; name == type.name()) return type;
    }
  }
  throw UsageError(
      "'{}' is not a type; there are fp16, bf16, fp32, fp64, complex32 to complex128, int8 to "
      "int64, and uint8 to uint64",
      name);
}

std::optional<ElementType> widened(ElementType type, size_t bytes) {
  if (bytes == type.bytes) return type;
  if (bytes < type.bytes || bytes > 8 * type.parts || !std::has_single_bit(bytes))
    return std::nullopt;
  return ElementType{type.is_integer() ? type.kind : Kind::ieee_float, bytes, type.parts};
}

ACCELKIT_WIDE_VECTORS void decode(ElementType type, const char* __restrict elements,
                                  Block& __restrict values) {
  with_stored(type, [&]<class Stored>(Stored) __attribute__((always_inline)) {
    for (size_t i = 0; i < block_length; ++i)
      values[i] = number_as<double>(load<Stored>(elements, i));
  });
}

ACCELKIT_WIDE_VECTORS void decode_errors(ElementType type, const char* __restrict elements,
                                         const Block& __restrict golden, Block& __restrict errors) {
  with_stored(type, [&]<class Stored>(Stored) __attribute__((always_inline)) {
    for (size_t i = 0; i < block_length; ++i) {
      const auto value = number_as<double>(load<Stored>(elements, i));
      errors[i] = kept_if(value != golden[i], value - golden[i]);
    }
  });
}

ACCELKIT_WIDE_VECTORS void add_remainders(ElementType type, const char* __restrict elements,
                                          double factor, Block& __restrict sums) {
  if (type == ElementType{Kind::signed_integer, 8}) add_remainders<int32_t>(elements, factor, sums);
  if (type == ElementType{Kind::unsigned_integer, 8})
    add_remainders<uint32_t>(elements, factor, sums);
}

long double exact_value(ElementType type, const char* element) {
  return with_stored(
      type, [&]<class Stored>(Stored) { return number_as<long double>(load<Stored>(element, 0)); });
}

}  // namespace accelkit::tune::verify
