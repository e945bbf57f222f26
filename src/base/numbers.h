#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelkit {

// Nothing unless all of the text is a number that is not negative.
std::optional<int> parse_count(std::string_view text, int base = 10);

// A set of CPUs, memory nodes or ranks, in ascending order.
using Numbers = std::vector<int>;

// Above any CPU's number, and any node's count of ranks.
inline constexpr int max_number = 1 << 16;

// "0-3,8". Nothing if it is not such a list, or goes past max_number.
std::optional<Numbers> parse_numbers(std::string_view text);
std::string format_numbers(const Numbers& numbers);

// Sorts, and drops repeats.
Numbers as_set(std::vector<int> numbers);
Numbers intersection(const Numbers& a, const Numbers& b);
bool contains(const Numbers& numbers, int number);

}  // namespace accelkit
