// What `accelkit export` adds to Nsight's schema, so that one file holds several ranks.
#pragma once

#include <map>

#include "readers/nsight/small_tables.h"
#include "readers/sqlite/scan.h"
#include "trace/trace.h"

namespace accelkit::nsight {

// nsys's own exports have the one rank 0.
class ExportedRanks {
 public:
  explicit ExportedRanks(const sqlite::Database& database);

  [[nodiscard]] std::vector<int64_t> numbers() const;
  [[nodiscard]] std::vector<std::string> warnings_of(int64_t rank) const;  // no_value for the job

  // They are kept only if there are further ranks to use them.
  std::shared_ptr<const SmallTables> small_tables(const sqlite::Database& database);

  // The first call for a table reads it once, for all ranks.
  sqlite::Selection rows_of(int64_t rank, const sqlite::Database& database,
                            const std::string& table);

 private:
  using Rowids = std::map<int64_t, std::pair<int64_t, int64_t>>;  // first and last, by process

  std::map<int64_t, std::vector<int64_t>> processes_;  // globalPids without their thread bits
  std::map<int64_t, std::vector<std::string>> warnings_;
  std::map<std::string, Rowids> rowids_;
  std::shared_ptr<const SmallTables> small_tables_;
};

}  // namespace accelkit::nsight
