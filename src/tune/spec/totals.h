#pragma once

#include <string>
#include <vector>

#include "tune/spec/cases.h"

namespace accelkit::tune {

// Removes the rows in which a spreadsheet sums or averages the rows above, with a warning for each.
// `lines` has each row's line in the file, and is kept in step. Throws Error for a row that is
// called a total and does not add up.
void drop_totals(const std::string& path, Cases& cases, std::vector<size_t>& lines);

}  // namespace accelkit::tune
