#pragma once

#include <deque>
#include <exception>

#include "query/scan_plan.h"

namespace accelkit {

// Gives a connection all the tables, for one statement. Preparing the statement tells which columns
// it uses, and its first row starts the reading.
class VirtualTables {
 public:
  // This must outlive the statement.
  VirtualTables(sqlite3* database, QueryInput input);

  // Runs `work` inside one of SQLite's callbacks, which no exception may leave. Returns a status.
  template <class Work>
  int guarded(Work work) noexcept {
    try {
      work();
      return SQLITE_OK;
    } catch (...) {
      failure_ = std::current_exception();
      return SQLITE_ERROR;
    }
  }

  // Throws what a callback caught, if anything.
  void rethrow_failure() const;

  [[nodiscard]] const QueryInput& input() const { return input_; }

 private:
  struct Callbacks;
  struct Binding {
    VirtualTables* owner;
    const TableDef* table;
  };

  size_t use_of(const TableDef& table);

  QueryInput input_;
  std::deque<Binding> bindings_;
  std::vector<TableUse> uses_;
  std::optional<TableStore> store_;
  std::deque<ScanPlan> plans_;
  std::exception_ptr failure_;
};

}  // namespace accelkit
