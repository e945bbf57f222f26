#include "tune/trials/printed_number.h"

#include <algorithm>

#include "base/text.h"
#include "tune/constraints/value.h"

namespace accelkit::tune {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_digit_at(std::string_view line, size_t place) {
  return place < line.size() && digits.find(line[place]) != std::string_view::npos;
}

// Returns the number without its marks, if they stand between groups of three digits.
std::string ungrouped(std::string_view text) {
  const size_t first = text.find_first_not_of(digits);
  if (first == 0 || first > 3 || text[0] == '0' ||
      std::string_view(",_' ").find(text[first]) == std::string_view::npos)
    return std::string(text);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::vector<std::string> groups = split(whole, text[first]);
  const bool are_threes =
      std::all_of(groups.begin() + 1, groups.end(), [](const std::string& group) {
        return group.size() == 3 && group.find_first_not_of(digits) == std::string::npos;
      });
  return are_threes ? join(groups, "") + std::string(text.substr(whole.size())) : std::string(text);
}

// A point or comma belongs to a number only between two digits.
bool continues_number(std::string_view line, size_t place) {
  if (place >= line.size()) return false;
  const bool is_mark = line[place] == '.' || line[place] == ',';
  return is_mark ? is_digit_at(line, place - 1) && is_digit_at(line, place + 1)
                 : is_digit_at(line, place);
}

size_t end_of_exponent(std::string_view line, size_t end) {
  if (end >= line.size() || (line[end] != 'e' && line[end] != 'E')) return end;
  size_t next = end + 1;
  if (next < line.size() && (line[next] == '-' || line[next] == '+')) ++next;
  return is_digit_at(line, next) ? std::min(line.size(), line.find_first_not_of(digits, next))
                                 : end;
}

// Steps back over what stands before an exponent's digits, as the "1.5e-" of 1.5e-3.
size_t start_of_exponent(std::string_view line, size_t start) {
  for (const size_t back : {1, 2}) {
    if (start > back && is_digit_at(line, start - back - 1) &&
        end_of_exponent(line, start - back) > start)
      return start - back;
  }
  return start;
}

// A hyphen after a word or a number, as in run-3, is no sign.
bool has_minus_sign(std::string_view line, size_t start) {
  return start > 0 && line[start - 1] == '-' &&
         (start == 1 ||
          std::string_view(" \t=:([").find(line[start - 2]) != std::string_view::npos);
}

}  // namespace

std::optional<double> parse_printed_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const Value value = parse_value(ungrouped(text));
  return std::holds_alternative<std::string>(value) ? std::nullopt
                                                    : std::optional(number_of(value));
}

std::string_view whole_numeral(std::string_view line, size_t start, size_t length,
                               bool may_grow_left, bool may_grow_right) {
  const std::string_view part = line.substr(start, length);
  size_t end = start + length;
  // A pattern that matches a comma beside its brackets takes commas for the ends of fields.
  const bool is_field = (!may_grow_left && start > 0 && line[start - 1] == ',') ||
                        (!may_grow_right && end < line.size() && line[end] == ',');
  if (is_field || length == 0) return part;
  if (may_grow_left) start = start_of_exponent(line, start);
  while (may_grow_left && continues_number(line, start - 1)) --start;
  while (may_grow_right && continues_number(line, end)) ++end;
  if (may_grow_left && has_minus_sign(line, start)) --start;
  if (may_grow_right) end = end_of_exponent(line, end);
  const std::string_view whole = line.substr(start, end - start);
  return parse_printed_number(whole) ? whole : part;
}

}  // namespace accelkit::tune
