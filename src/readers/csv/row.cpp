#include "readers/csv/row.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "readers/text/numbers.h"

namespace accelkit::csv {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr int spreadsheet_digits = 15;
constexpr int64_t first_inexact = 1'000'000'000'000'000;  // with a digit more

// That so many readings of a clock all end in zero by chance is one in a hundred million.
constexpr size_t timestamps_to_judge = 8;

constexpr std::string_view use_original = "name the file as the profiler wrote it";

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// The digits of a whole number, without what parts them in threes. Other text stays as it is.
std::string ungrouped(std::string_view text) {
  for (const std::string_view mark : {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    size_t at = text.find(mark);
    if (at == 0 || at > 3) continue;
    std::string digits(text.substr(0, at));
    for (; text.substr(at).starts_with(mark) && at + mark.size() + 3 <= text.size(); at += 3) {
      at += mark.size();
      digits += text.substr(at, 3);
    }
    if (at == text.size() && std::ranges::all_of(digits, is_digit)) return digits;
  }
  return std::string(text);
}

// "1.25E+2" does, and "1.25E+9" does not.
bool reaches_units(std::string_view number) {
  const size_t exponent = number.find_first_of("eE");
  if (exponent == nowhere) return true;
  const size_t point = number.find('.');
  const int64_t decimals = point < exponent ? static_cast<int64_t>(exponent - point - 1) : 0;
  number.remove_prefix(exponent + (number[exponent + 1] == '+' ? 2 : 1));
  return parse_decimal(number) <= decimals;
}

}  // namespace

Place Header::find(std::initializer_list<std::string_view> wanted) const {
  for (const std::string_view title : wanted) {
    const auto found = std::ranges::find(titles, folded(title), folded);
    if (found != titles.end()) return found - titles.begin();
  }
  return std::nullopt;
}

void Row::fail(size_t column, std::string_view problem) const {
  throw Error("{}: line {}: {} is '{}', {}; {}", path_, line, header_.titles[column],
              clipped(printable(text(column)), 40), problem, use_original);
}

std::string_view Row::text(Place column) const {
  if (!column || *column >= cells.size()) return {};
  const std::string_view cell = trimmed(cells[*column]);
  return cell == "N/A" ? std::string_view() : cell;
}

std::string_view Row::name(Place column) const {
  const std::string_view cell = *column < cells.size() ? trimmed(cells[*column]) : "";
  if (cell.empty() || cell == "Total") fail(*column, "as in a row of totals");
  return cell;
}

// The mark before the number's fraction, or 0 if it has none.
char Row::decimal_mark(size_t column, std::string_view number) {
  const size_t last = number.find_last_of(".,");
  if (last == nowhere || number.find(number[last]) != last) return 0;
  const char mark = number[last];
  const bool may_be_thousands = number[0] != '0' && ungrouped(number) != number;
  const auto [known, is_first] = decimal_marks_.try_emplace(column, mark);
  if (known->second != mark) fail(column, "but the rows above have another decimal mark");
  if (is_first && may_be_thousands && mark == ',' && header_.delimiter == ',') {
    fail(column, "where the comma may mark thousands or a fraction");
  }
  return mark;
}

// As a program would write it.
std::string Row::plain_number(size_t column, bool may_have_fraction) {
  const std::string_view number = text(column);
  if (!may_have_fraction) {
    const std::string digits = ungrouped(number);
    const size_t mark = digits.find_last_of(".,");
    const bool has_idle_fraction =
        mark != nowhere && digits.find_first_not_of('0', mark + 1) == nowhere;
    return has_idle_fraction ? ungrouped(digits.substr(0, mark)) : digits;
  }
  const char mark = decimal_mark(column, number);
  if (mark == 0) return ungrouped(number);
  const size_t at = number.find(mark);
  return fmt::format("{}.{}", ungrouped(number.substr(0, at)), number.substr(at + 1));
}

int64_t Row::number(Place column, int shift) {
  const std::string_view cell = text(column);
  if (cell.empty()) return no_value;
  const bool is_plain = std::ranges::all_of(cell, is_digit);
  const std::string plain = is_plain ? std::string(cell) : plain_number(*column, shift > 0);
  const int64_t value = parse_decimal(plain, shift);
  if (value == no_value) fail(*column, "which is not a number, or is too large");
  if (!reaches_units(plain)) fail(*column, "which a spreadsheet has rounded");
  if (shift == 0 && plain.find('.') != nowhere && parse_decimal(plain, 1) % 10 != 0) {
    fail(*column, "which is not a whole number");
  }
  return value;
}

int64_t Row::integer(Place column) {
  return number(column, 0);
}

int64_t Row::microseconds(Place column) {
  return number(column, micro_to_nano);
}

// `unit` is how many nanoseconds the cell's 1 stands for.
int64_t Row::watch_precision(int64_t time, int64_t unit) {
  if (time / unit < first_inexact) return time;
  int64_t last_kept_digit = 1;
  while (time / last_kept_digit >= first_inexact) last_kept_digit *= 10;
  has_exact_timestamp_ |= time % last_kept_digit != 0;
  ++long_timestamps_;
  return time;
}

int64_t Row::timestamp(Place column) {
  return watch_precision(integer(column), 1);
}

int64_t Row::timestamp_in_microseconds(Place column) {
  return watch_precision(microseconds(column), 1000);
}

void Row::check_precision() const {
  if (has_exact_timestamp_ || long_timestamps_ < timestamps_to_judge) return;
  throw Error("{}: all timestamps are rounded to {} digits, as a spreadsheet saves them; {}", path_,
              spreadsheet_digits, use_original);
}

}  // namespace accelkit::csv
