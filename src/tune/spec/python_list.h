#pragma once

#include <vector>

#include "tune/constraints/value.h"

namespace accelkit::tune {

// Computes a list as T1 files write a parameter's values: lists and tuples of expressions, range(),
// comprehensions with one `for` and at most one `if`, list() of those, and their sums. No Python
// runs. Throws Error.
std::vector<Value> evaluate_list(std::string_view text);

}  // namespace accelkit::tune
