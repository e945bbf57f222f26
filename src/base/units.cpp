#include "base/units.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.h"

namespace accelkit {
namespace {

constexpr Scale nanosecond{"ns", 1, 0};
constexpr Scale microsecond{"us", 1'000, 3};
constexpr Scale millisecond{"ms", 1'000'000, 6};
constexpr Scale second{"sec", 1'000'000'000, 9};

constexpr std::array<Scale, 9> byte_scales{{{"B", 1, 0},
                                            {"KB", 1'000, 3},
                                            {"MB", 1'000'000, 6},
                                            {"GB", 1'000'000'000, 9},
                                            {"TB", 1'000'000'000'000, 12},
                                            {"KiB", 1LL << 10, 3},
                                            {"MiB", 1LL << 20, 6},
                                            {"GiB", 1LL << 30, 9},
                                            {"TiB", 1LL << 40, 12}}};

std::optional<int64_t> nanoseconds_in(std::string_view unit) {
  if (unit.empty() || unit == "ns" || unit == "nsec") return 1;
  if (unit == "us" || unit == "usec") return microsecond.size;
  if (unit == "ms" || unit == "msec") return millisecond.size;
  if (unit == "s" || unit == "sec") return second.size;
  if (unit == "m" || unit == "min") return 60 * second.size;
  if (unit == "h" || unit == "hour") return 3600 * second.size;
  return std::nullopt;
}

const Scale* find_byte_scale(const std::string& name) {
  const auto* found = std::ranges::find_if(byte_scales, [&](const Scale& scale) {
    return strcasecmp(scale.name.data(), name.c_str()) == 0;
  });
  return found == byte_scales.end() ? nullptr : found;
}

std::optional<int64_t> bytes_in(std::string_view unit) {
  const std::string name(unit);
  const Scale* scale = find_byte_scale(name);
  if (scale == nullptr) scale = find_byte_scale(name + "B");
  return scale == nullptr ? std::nullopt : std::optional(scale->size);
}

// Sums a series of numbers with units. A long double holds every 64-bit integer exactly.
std::optional<int64_t> parse_quantity(std::string_view text,
                                      std::optional<int64_t> (*size_of)(std::string_view)) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  long double total = 0;
  while (!text.empty()) {
    long double number = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || number < 0) return std::nullopt;
    text.remove_prefix(stop - text.begin());
    const std::string_view unit = text.substr(0, text.find_first_of("0123456789."));
    const std::optional<int64_t> size = size_of(unit);
    if (!size || (unit.empty() && !text.empty())) return std::nullopt;
    total += number * static_cast<long double>(*size);
    text.remove_prefix(unit.size());
  }
  if (!(total < 0x1p63L - 1)) return std::nullopt;
  return std::llround(negative ? -total : total);
}

std::string three_digits(double value, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  int decimals = 0;
  if (unit > 0 && std::abs(value) < 99.95) decimals = std::abs(value) < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

Scale time_scale(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Scale>, 7> spellings{
      {{"nsec", nanosecond},
       {"nanoseconds", nanosecond},
       {"usec", microsecond},
       {"microseconds", microsecond},
       {"msec", millisecond},
       {"milliseconds", millisecond},
       {"seconds", second}}};
  const bool ambiguous = name.empty() || name == "m" || name == "mi";
  for (const auto& [spelling, scale] : spellings) {
    if (!ambiguous && spelling.starts_with(name)) return scale;
  }
  throw UsageError("'{}' is not a time unit; use ns, us, ms or sec", name);
}

Scale byte_scale(std::string_view name) {
  if (const Scale* scale = find_byte_scale(std::string(name))) return *scale;
  throw UsageError("'{}' is not a size unit; use B, KB, MB, GB, KiB, MiB or GiB", name);
}

int64_t parse_nanoseconds(std::string_view text) {
  if (const auto value = parse_quantity(text, nanoseconds_in)) return *value;
  throw UsageError("'{}' is not a time; write it like 1.5s, 250ms or 1200 (nanoseconds)", text);
}

int64_t parse_bytes(std::string_view text) {
  if (const auto value = parse_quantity(text, bytes_in); value && *value >= 0) return *value;
  throw UsageError("'{}' is not a size; write it like 500MB, 2GiB or 65536 (bytes)", text);
}

std::string readable_time(double nanoseconds) {
  static constexpr std::array<std::string_view, 4> units{"ns", "us", "ms", "s"};
  return three_digits(nanoseconds, units);
}

std::string readable_bytes(double bytes) {
  static constexpr std::array<std::string_view, 6> units{"B", "kB", "MB", "GB", "TB", "PB"};
  return three_digits(bytes, units);
}

std::string counted(int64_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

}  // namespace accelkit
