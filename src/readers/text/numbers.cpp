#include "readers/text/numbers.h"

#include <endian.h>

#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

namespace accelkit {
namespace {

std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

bool take(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

// The number that the first `count` digits spell, rounded by the next.
int64_t leading_digits(std::string_view whole, std::string_view fraction, int64_t count) {
  constexpr uint64_t most = std::numeric_limits<int64_t>::max();
  const auto digit = [&](size_t i) -> uint64_t {
    if (i < whole.size()) return whole[i] - '0';
    return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
  };
  uint64_t value = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (value > most / 10) return no_value;
    value = value * 10 + digit(i);
  }
  if (count >= 0 && digit(count) >= 5) ++value;
  return value > most ? no_value : static_cast<int64_t>(value);
}

// Returns the number that the eight bytes spell, if all are digits. A timestamp has sixteen.
std::optional<uint64_t> eight_digits(const char* text) {
  constexpr uint64_t each_byte = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  word = le64toh(word) ^ '0' * each_byte;
  if (((word | (word + 6 * each_byte)) & 0xf0 * each_byte) != 0) return std::nullopt;
  // Neighbouring digits are joined into pairs, the pairs into fours, and those into one number.
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return (word * 10'000 + (word >> 32)) & 0xffffffff;
}

// Most numbers are digits, with no more decimals than the shift. Returns no_value for others.
int64_t parse_usual(std::string_view text, int shift) {
  constexpr size_t safe_digits = std::numeric_limits<uint64_t>::digits10;
  uint64_t value = 0;
  size_t point = text.size();
  size_t done = 0;
  for (; done + 8 <= text.size(); done += 8) {
    const std::optional<uint64_t> digits = eight_digits(&text[done]);
    if (!digits) break;
    value = value * 100'000'000 + *digits;
  }
  for (size_t i = done; i < text.size(); ++i) {
    const unsigned digit = static_cast<uint8_t>(text[i]) - unsigned{'0'};
    if (digit < 10) {
      value = value * 10 + digit;
    } else if (text[i] == '.' && point == text.size()) {
      point = i;
    } else {
      return no_value;
    }
  }
  const size_t decimals = point == text.size() ? 0 : text.size() - point - 1;
  if (point == 0 || point + shift > safe_digits || std::cmp_greater(decimals, shift))
    return no_value;
  for (size_t i = decimals; std::cmp_less(i, shift); ++i) value *= 10;
  return std::in_range<int64_t>(value) ? static_cast<int64_t>(value) : no_value;
}

}  // namespace

int64_t parse_decimal(std::string_view text, int shift) {
  if (const int64_t value = parse_usual(text, shift); value != no_value) return value;
  const bool is_negative = take(text, '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, '.') ? take_digits(text) : std::string_view();
  if (whole.empty() && fraction.empty()) return no_value;
  if (take(text, 'e') || take(text, 'E')) {
    const bool shrinks = !take(text, '+') && take(text, '-');
    const std::string_view exponent = take_digits(text);
    if (exponent.empty() || exponent.size() > 3) return no_value;
    shift +=
        static_cast<int>(leading_digits(exponent, {}, std::ssize(exponent))) * (shrinks ? -1 : 1);
  }
  if (!text.empty()) return no_value;
  const int64_t value = leading_digits(whole, fraction, std::ssize(whole) + shift);
  return is_negative && value != no_value ? -value : value;
}

int64_t number_after(std::string_view text, std::string_view mark) {
  const size_t position = text.find(mark);
  if (position == std::string_view::npos) return no_value;
  text.remove_prefix(position + mark.size());
  return parse_decimal(take_digits(text));
}

int64_t parse_address(std::string_view text) {
  if (!text.starts_with("0x")) return parse_decimal(text);
  uint64_t address = 0;
  const auto [end, error] =
      std::from_chars(text.data() + 2, text.data() + text.size(), address, 16);
  return error == std::errc() ? static_cast<int64_t>(address) : no_value;
}

}  // namespace accelkit
