#pragma once

#include "query/table_store.h"

namespace accelkit {

// Runs one SELECT as far as its first row. The table's rows give the rest, and may be read once.
// The titles are distinct, and every number has Unit::number. Throws UsageError for a mistake in
// the SQL, or for a statement that does anything but read.
Table run_query(const std::string& sql, QueryInput input);

}  // namespace accelkit
