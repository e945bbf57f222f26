#pragma once

#include <functional>
#include <vector>

#include "tune/value.h"

namespace accelkit::tune {

// Takes a value for each slot. Throws Undefined, or Error for text where a number must be.
using Expression = std::function<Value(std::span<const Value> slots)>;

// Compiles one of Python's expressions over numbers and strings. `slot_of` is asked for each name
// in it. Throws Error.
Expression compile(const std::string& text,
                   const std::function<size_t(const std::string&)>& slot_of);

std::vector<std::string> names_in_expression(const std::string& text);

}  // namespace accelkit::tune
