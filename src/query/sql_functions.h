#pragma once

#include <sqlite3.h>

namespace accelkit {

// Adds base_name(name), median(x) and percentile(x, p).
void add_sql_functions(sqlite3* database);

}  // namespace accelkit
