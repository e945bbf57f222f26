#pragma once

#include <set>
#include <string>

#include "readers/nsight/catalog.h"
#include "readers/sqlite/scan.h"

namespace accelkit::nsight {

// One of an export's event tables, as its release laid it out.
class EventTable {
 public:
  EventTable(const sqlite::Database& database, Catalog& catalog, std::string name,
             sqlite::Selection selection);

  [[nodiscard]] bool has(const std::string& column) const { return columns_.contains(column); }
  // SQL for a column: NULL if this release lacks it.
  [[nodiscard]] std::string optional(const std::string& column) const;
  // SQL for a column that no report can do without. Throws Error if it is missing.
  [[nodiscard]] std::string required(const std::string& column) const;

  // A scan with start and duration, for the caller to extend.
  [[nodiscard]] sqlite::TableScan timed_scan() const;

  // A source whose keys the catalog translates.
  [[nodiscard]] sqlite::RefSource ref(Ref column, std::string sql,
                                      uint32_t (Catalog::*translate)(int64_t)) const;
  [[nodiscard]] sqlite::RefSource device() const;

  const sqlite::Database& database;
  Catalog& catalog;
  const std::string name;
  const sqlite::Selection selection;  // the rows of the rank that is being read

 private:
  std::set<std::string> columns_;
};

}  // namespace accelkit::nsight
