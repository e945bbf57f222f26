#include "base/numbers.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace accelkit {

std::optional<int> parse_count(std::string_view text, int base) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end() || text.starts_with('-')) return std::nullopt;
  return number;
}

std::optional<Numbers> parse_numbers(std::string_view text) {
  std::vector<int> numbers;
  for (const std::string& part : split(text, ',')) {
    const std::vector<std::string> ends = split(part, '-');
    const std::optional<int> first = parse_count(ends.front());
    const std::optional<int> last = parse_count(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= max_number)
      return std::nullopt;
    for (int number = *first; number <= *last; ++number) numbers.push_back(number);
  }
  return as_set(std::move(numbers));
}

std::string format_numbers(const Numbers& numbers) {
  std::vector<std::string> parts;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    parts.push_back(std::to_string(numbers[first]));
    if (last > first) parts.back() += '-' + std::to_string(numbers[last]);
  }
  return join(parts, ",");
}

Numbers as_set(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

Numbers intersection(const Numbers& a, const Numbers& b) {
  Numbers both;
  std::ranges::copy_if(a, std::back_inserter(both),
                       [&](int number) { return contains(b, number); });
  return both;
}

bool contains(const Numbers& numbers, int number) {
  return std::ranges::binary_search(numbers, number);
}

}  // namespace accelkit
