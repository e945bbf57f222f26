#include "tune/kernel/contents.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"
#include "tune/journal/files.h"
#include "tune/verify/operands.h"

namespace accelkit::tune::kernel {
namespace {

using verify::ElementType;

// Integers are small by default, so that sums of their products do not overflow.
constexpr double usual_integer_bound = 100;

// Rounds to a floating-point type of 16 bits, with ties to even.
uint16_t half_bits(double number, int fraction_bits) {
  const int least_exponent = 2 - (1 << (14 - fraction_bits));
  const int exponent = std::max(number == 0 ? least_exponent : std::ilogb(number), least_exponent);
  // The leading one of the significand carries into the exponent's field.
  const double bits = std::ldexp(exponent - least_exponent, fraction_bits) +
                      std::nearbyint(std::ldexp(std::abs(number), fraction_bits - exponent));
  const double infinity = 0x8000 - (1 << fraction_bits);
  return static_cast<uint16_t>(std::min(bits, infinity)) | (std::signbit(number) ? 0x8000 : 0);
}

template <class Stored>
void store(Stored stored, char* element) {
  std::memcpy(element, &stored, sizeof stored);
}

void store_real(ElementType type, double number, char* element) {
  if (type == verify::fp32) return store(static_cast<float>(number), element);
  if (type == verify::fp64) return store(number, element);
  store(half_bits(number, type == verify::fp16 ? 10 : 7), element);
}

void store_integer(ElementType type, const Value& value, char* element) {
  const auto* exact = std::get_if<int64_t>(&value);
  const long double number = exact != nullptr ? static_cast<long double>(*exact) : number_of(value);
  const bool is_signed = type.kind == verify::Kind::signed_integer;
  const long double end = std::ldexp(1.0L, static_cast<int>(8 * type.bytes) - (is_signed ? 1 : 0));
  if (number != std::floor(number) || number >= end || number < (is_signed ? -end : 0))
    throw Error("{} is no {}", text_of(value), type.name());
  const uint64_t bits = number < 0 ? static_cast<int64_t>(number) : static_cast<uint64_t>(number);
  std::memcpy(element, &bits, type.bytes);
}

void store_value(ElementType type, const Value& value, char* element) {
  if (type.is_integer()) return store_integer(type, value, element);
  store_real(type.part(), number_of(value), element);
}

void fill_randomly(const Argument& argument, const Contents& contents, const Values& values,
                   std::string& bytes) {
  const ElementType type = argument.type.part();
  double low = type.is_integer() ? 0 : -1;
  double high = type.is_integer() ? usual_integer_bound : 1;
  if (!contents.range.empty()) {
    low = number_of(evaluate(contents.range[0], values));
    high = number_of(evaluate(contents.range[1], values));
  }
  if (low >= high) throw Error("no number is at least {} and below {}", low, high);
  std::seed_seq seed(argument.name.begin(), argument.name.end());
  std::mt19937_64 random(seed);
  for (size_t offset = 0; offset < bytes.size(); offset += type.bytes) {
    const double number = low + static_cast<double>(random() >> 11) * 0x1p-53 * (high - low);
    if (type.is_integer()) {
      store_integer(type, std::floor(number), &bytes[offset]);
    } else {
      store_real(type, number, &bytes[offset]);
    }
  }
}

void fill_by_formula(ElementType type, const std::string& text, const Values& values,
                     std::string& bytes) {
  if (std::ranges::count(names_in_expression(text), "i") == 0) {
    const std::string element = encode(type, evaluate(text, values));
    for (size_t offset = 0; offset < bytes.size(); offset += type.bytes)
      std::memcpy(&bytes[offset], element.data(), type.bytes);
    return;
  }
  Formula formula(text, "i", values);
  for (size_t i = 0; i < bytes.size() / type.bytes; ++i)
    store_value(type, formula.at(static_cast<int64_t>(i)), &bytes[i * type.bytes]);
}

std::string read_elements(const std::string& path, ElementType type, std::optional<size_t> count) {
  const verify::Tensor tensor = verify::open_tensor(path, type);
  if (tensor.count() == 0) throw Error("{}: it is empty", path);
  if (count && tensor.count() != *count)
    throw Error("{}: it has {} elements, but the size is {}", path, tensor.count(), *count);
  std::string bytes(tensor.count() * type.bytes, '\0');
  tensor.read(0, bytes);
  return bytes;
}

}  // namespace

std::string encode(ElementType type, const Value& value) {
  std::string bytes(type.bytes, '\0');
  store_value(type, value, bytes.data());
  return bytes;
}

std::string make_contents(const Argument& argument, const Contents& contents,
                          std::optional<size_t> count, const Configuration& configuration) {
  if (contents.kind == Contents::Kind::file)
    return read_elements(filled(contents.text, configuration.words), argument.type, count);
  std::string bytes(count.value() * argument.type.bytes, '\0');
  if (contents.kind == Contents::Kind::random) {
    fill_randomly(argument, contents, configuration.values, bytes);
  } else {
    fill_by_formula(argument.type, contents.text, configuration.values, bytes);
  }
  return bytes;
}

std::string identity_of(const Contents& contents, const Configuration& configuration) {
  if (contents.kind == Contents::Kind::file) {
    // `prepare` may write each case's data to the same file.
    const std::string path = filled(contents.text, configuration.words);
    return path + '\n' + stamp_of_file(path);
  }
  std::string identity;
  for (const std::string& text :
       contents.text.empty() ? contents.range : std::vector{contents.text}) {
    for (const std::string& name : names_in_expression(text)) {
      if (name != "i") identity += configuration.words.at(name) + '\n';
    }
  }
  return identity;
}

}  // namespace accelkit::tune::kernel
