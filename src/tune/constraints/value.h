// The values that constraints compute with, and Python's operations on them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>

namespace accelkit::tune {

// True and false are 1 and 0. A whole number that outgrows 64 bits goes on as a double. Where
// Python would raise an arithmetic error, as on a division by zero, Undefined is thrown.
using Value = std::variant<int64_t, double, std::string>;

struct Undefined {};

// Returns a number if all of the text is one, and otherwise the text.
Value parse_value(const std::string& text);
std::string text_of(const Value& value);
bool is_true(const Value& value);

// These throw Error for text where a number must be.
double number_of(const Value& value);

using Operation = Value (*)(const Value&, const Value&);
using Function = Value (*)(std::span<const Value>);

// Both return null for an unknown name.
Operation find_operation(std::string_view symbol);
Function find_function(std::string_view name, size_t arguments);

}  // namespace accelkit::tune
