#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "readers/sqlite/database.h"
#include "model/events.h"

namespace accelkit::sqlite {

// A column of numbers, as an SQL expression. NULL becomes no_value.
struct ValueSource {
  Value column;
  std::string sql;
};

// A column of indexes, as an SQL expression for a key. Each distinct key is translated once, and
// never two at a time, so translators may add to the Trace's lists. NULL arrives as no_value.
struct RefSource {
  Ref column;
  std::string sql;
  std::function<uint32_t(int64_t)> from_number;
  std::function<uint32_t(std::string_view)> from_text = {};  // if the key may be text
};

// Some of a table's rows. The rowids only save time.
struct Selection {
  std::string condition = {};
  int64_t first_rowid = std::numeric_limits<int64_t>::min();
  int64_t last_rowid = std::numeric_limits<int64_t>::max();
};

// How one table fills one kind of events. The SQL is the reader's own, never a file's or a user's.
struct TableScan {
  std::string table;
  std::vector<ValueSource> values;
  std::vector<RefSource> refs;
  std::string condition = {};
  Selection selection = {};
};

struct ScanResult {
  size_t untimed = 0;    // rows with a NULL start or duration
  size_t backwards = 0;  // rows with a negative duration
};

// Fills the columns of `events` from a table, on all cores, in rowid order. Only the sources that
// `events` asks for are read; a column with no source is set to "not known".
// Throws Error for a time beyond max_time.
ScanResult scan_table(const Database& database, const TableScan& scan, Events& events);

}  // namespace accelkit::sqlite
