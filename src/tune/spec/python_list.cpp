#include "tune/spec/python_list.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "tune/constraints/formula.h"

namespace accelkit::tune {
namespace {

using List = std::vector<Value>;
using Parts = std::vector<std::string>;

constexpr int most_open_brackets = 100;

// Splits at a symbol or a keyword, where it stands outside all brackets and quotes.
Parts split_outermost(std::string_view text, std::string_view separator) {
  const auto is_in_name = [&](size_t at) {
    return at < text.size() && is_name_character(text[at]);
  };
  Parts parts;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\'' || c == '"') at = std::min(text.find(c, at + 1), text.size());
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (depth > most_open_brackets) throw Error("its brackets are nested too deep");
    if (depth != 0 || !text.substr(at).starts_with(separator)) continue;
    if (is_name(separator) && (is_in_name(at - 1) || is_in_name(at + separator.size()))) continue;
    parts.emplace_back(trimmed(text.substr(start, at - start)));
    start = at + separator.size();
  }
  parts.emplace_back(trimmed(text.substr(start)));
  return parts;
}

void check_length(const List& list) {
  if (list.size() > most_values) throw Error("a list may have at most {} values", most_values);
}

List elements(std::string_view text) {
  Parts parts = split_outermost(text, ",");
  if (parts.back().empty()) parts.pop_back();
  List list;
  for (const std::string& part : parts) list.push_back(evaluate(part, {}));
  return list;
}

List range(const List& arguments) {
  std::vector<int64_t> numbers;
  for (const Value& argument : arguments) {
    if (!std::holds_alternative<int64_t>(argument)) throw Error("range() takes whole numbers");
    numbers.push_back(std::get<int64_t>(argument));
  }
  if (numbers.size() == 1) numbers.insert(numbers.begin(), 0);
  if (numbers.size() == 2) numbers.push_back(1);
  if (numbers.size() != 3 || numbers[2] == 0)
    throw Error("range() takes one to three numbers, and no step of zero");
  List list;
  for (int64_t value = numbers[0]; numbers[2] > 0 ? value < numbers[1] : value > numbers[1];) {
    list.emplace_back(value);
    check_length(list);
    if (__builtin_add_overflow(value, numbers[2], &value)) break;
  }
  return list;
}

// `loop` is what follows the keyword `for`.
List comprehension(const std::string& element, const std::string& loop) {
  const Parts filtered = split_outermost(loop, "if");
  const Parts sides = split_outermost(filtered[0], "in");
  if (filtered.size() > 2 || sides.size() != 2 || !is_name(sides[0]))
    throw Error("a comprehension must look like [2 * i for i in range(8) if i > 2]");
  Formula formula(element, sides[0], {});
  Formula condition(filtered.size() == 2 ? filtered[1] : "1", sides[0], {});
  List list;
  for (const Value& value : evaluate_list(sides[1])) {
    if (is_true(condition.at(value))) list.push_back(formula.at(value));
  }
  return list;
}

List term(std::string_view text) {
  const auto inside = [&](std::string_view open, char close) -> std::optional<std::string_view> {
    if (!text.starts_with(open) || !text.ends_with(close)) return std::nullopt;
    return text.substr(open.size(), text.size() - open.size() - 1);
  };
  if (const auto arguments = inside("range(", ')')) return range(elements(*arguments));
  const auto converted = inside("list(", ')');
  const auto content = converted               ? converted
                       : text.starts_with('[') ? inside("[", ']')
                                               : inside("(", ')');
  if (!content) throw Error("'{}' is no list, range() or comprehension", text);
  const Parts parts = split_outermost(*content, "for");
  if (parts.size() > 2) throw Error("a comprehension may have only one `for`");
  if (parts.size() == 2) return comprehension(parts[0], parts[1]);
  return converted ? evaluate_list(*converted) : elements(*content);
}

}  // namespace

std::vector<Value> evaluate_list(std::string_view text) {
  List list;
  for (const std::string& part : split_outermost(text, "+")) {
    append(list, term(part));
    check_length(list);
  }
  return list;
}

}  // namespace accelkit::tune
