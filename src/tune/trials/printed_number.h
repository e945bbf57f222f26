// Reads numbers as programs print them for people.
#pragma once

#include <optional>
#include <string_view>

namespace accelkit::tune {

// Reads 1204.5, +1.2e3, and 1,204.5 or 1_204.5 with marks between groups of three digits. A comma
// is never a decimal mark, since programs run with LC_NUMERIC=C.
std::optional<double> parse_printed_number(std::string_view text);

// Extends a part of a line to the whole number that it lies in, on the sides where it may grow.
// Returns the part itself if what surrounds it makes no number.
std::string_view whole_numeral(std::string_view line, size_t start, size_t length,
                               bool may_grow_left, bool may_grow_right);

}  // namespace accelkit::tune
