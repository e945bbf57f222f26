#pragma once

#include <set>
#include <string>

#include "readers/nsight/catalog.h"
#include "readers/sqlite/scan.h"

namespace accelkit::nsight {

// One of an export's event tables, as its release laid it out. A scan may name columns that this
// release lacks, which are then NULL.
class EventTable {
 public:
  EventTable(const sqlite::Database& database, Catalog& catalog, std::string name,
             sqlite::Selection selection);

  // Returns the name of a column that no report can do without. Throws Error if it is missing.
  [[nodiscard]] std::string required(const std::string& column) const;

  // A scan with start and duration, for the caller to extend.
  [[nodiscard]] sqlite::TableScan timed_scan() const;

  // Sources whose keys the catalog translates.
  [[nodiscard]] sqlite::RefSource ref(Ref column, const std::string& key,
                                      uint32_t (Catalog::*translate)(int64_t)) const;
  [[nodiscard]] sqlite::RefSource device() const;

  // Reads the rows into the trace. Those without times are left out, with a warning.
  void read(const sqlite::TableScan& scan, Kind kind, StoredTrace& trace) const;

  const sqlite::Database& database;
  Catalog& catalog;
  const std::string name;
  const sqlite::Selection selection;  // the rows of the rank that is being read

 private:
  std::set<std::string> columns_;
};

// A condition that keeps the calls of a table. Its rows of other classes mark where the tracing of
// a process began and ended.
sqlite::Formula is_of_class(int64_t event_class);

// Returns no_value if either time is, and a duration beyond max_time if the difference overflows.
inline int64_t duration_between(int64_t start, int64_t end) {
  int64_t duration = 0;
  if (start == no_value || end == no_value) return no_value;
  return __builtin_sub_overflow(end, start, &duration) ? INT64_MAX : duration;
}

}  // namespace accelkit::nsight
