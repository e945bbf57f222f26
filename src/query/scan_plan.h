// How one loop of a query gets its rows. See "The xBestIndex Method" in SQLite's manual.
#pragma once

#include <sqlite3.h>

#include "query/join_index.h"

namespace accelkit {

class ScanPlan {
 public:
  // Takes the constraints and the order that it can serve, and tells SQLite so in `offer`.
  ScanPlan(const TableDef& table, sqlite3_index_info& offer);

  // The kinds of event that can pass the constraints.
  [[nodiscard]] KindSet kinds() const { return kinds_; }

  // `values` are the right-hand sides of the constraints that were taken. A plan that is run again
  // and again builds an index.
  std::unique_ptr<RowCursor> run(TableStore& store, size_t use,
                                 std::span<sqlite3_value* const> values);

 private:
  struct Constraint {
    size_t column;
    int operation;     // SQLITE_INDEX_CONSTRAINT_EQ and so on
    bool is_constant;  // as far as SQLite says
  };

  void take_order(sqlite3_index_info& offer);
  [[nodiscard]] double estimate_rows() const;
  [[nodiscard]] std::vector<SortKey> sort_keys(TableStore& store) const;
  void build_index(TableStore& store, size_t use);

  const TableDef& table_;
  std::vector<Constraint> constraints_;
  std::vector<SortKey> order_;
  KindSet kinds_;
  size_t runs_ = 0;
  std::optional<JoinIndex> index_;
};

}  // namespace accelkit
