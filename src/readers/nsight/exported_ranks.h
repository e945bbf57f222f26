// What `accelkit export` adds to Nsight's schema, so that one file holds several ranks.
#pragma once

#include <map>
#include <mutex>

#include "model/trace.h"
#include "readers/nsight/small_tables.h"
#include "readers/sqlite/scan.h"

namespace accelkit::nsight {

// nsys's own exports have the one rank 0.
class ExportedRanks {
 public:
  explicit ExportedRanks(const sqlite::Database& database);

  [[nodiscard]] std::vector<int64_t> numbers() const;
  [[nodiscard]] std::vector<std::string> job_warnings() const { return warnings_of(no_value); }
  // Whether the file lists its ranks, as only those of `accelkit export` do.
  [[nodiscard]] bool are_listed() const { return are_listed_; }

  // Gives a trace what the file says of its rank: its warnings, what time was recorded, and whether
  // anything is missing.
  void describe(TraceInfo& trace) const;

  // They are kept only if there are further ranks to use them.
  std::shared_ptr<const SmallTables> small_tables(const sqlite::Database& database);

  // The first call for a table reads it once, for all ranks.
  sqlite::Selection rows_of(int64_t rank, const sqlite::Database& database,
                            const std::string& table);

 private:
  using Rowids = std::map<int64_t, std::pair<int64_t, int64_t>>;  // first and last, by process

  struct Coverage {
    std::optional<Interval> recording;
    int64_t job_size = no_value;
    bool is_partial = false;
    bool has_losses = false;
    std::vector<Interval> pauses = {};
  };

  void read_coverage(const sqlite::Database& database);
  [[nodiscard]] std::vector<std::string> warnings_of(int64_t rank) const;

  bool are_listed_ = false;
  std::map<int64_t, Coverage> coverage_;               // by rank
  std::map<int64_t, std::vector<int64_t>> processes_;  // globalPids without their thread bits
  std::map<int64_t, std::vector<std::string>> warnings_;
  std::map<std::string, Rowids> rowids_;
  std::shared_ptr<const SmallTables> small_tables_;
  std::mutex mutex_;  // guards the two caches above, since ranks are read side by side
};

}  // namespace accelkit::nsight
