#include "readers/nsight/exported_ranks.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/text.h"
#include "model/nsight_ids.h"

namespace accelkit::nsight {

using sqlite::ResultRow;

ExportedRanks::ExportedRanks(const sqlite::Database& database) {
  const std::set<std::string> tables = database.tables();
  if (tables.contains("ACCELKIT_PROCESSES")) {
    database.query(
        "SELECT rank, globalPid FROM ACCELKIT_PROCESSES WHERE rank >= 0",
        [&](ResultRow row) { processes_[row.number(0)].push_back(row.number(1) >> thread_bits); });
  }
  if (tables.contains("ACCELKIT_WARNINGS")) {
    database.query("SELECT rank, text FROM ACCELKIT_WARNINGS", [&](ResultRow row) {
      if (row.number(0) >= 0) processes_.try_emplace(row.number(0));  // it may have lost everything
      warnings_[row.number(0)].emplace_back(row.text(1));
    });
  }
  read_coverage(database);
  are_listed_ = !processes_.empty();
  if (!are_listed_) processes_.try_emplace(0);
}

void ExportedRanks::read_coverage(const sqlite::Database& database) {
  const auto interval_in = [](ResultRow row) -> std::optional<Interval> {
    const Interval time{row.number(1), row.number(2)};
    if (time.start < -max_time || time.end < time.start || time.end > max_time) return std::nullopt;
    return time;
  };
  read_rows(database, "ACCELKIT_RANKS",
            {"rank", "start", "end", "jobSize", "isPartial", "hasLosses"}, [&](ResultRow row) {
              if (row.number(0) < 0) return;
              processes_.try_emplace(row.number(0));
              coverage_[row.number(0)] = {interval_in(row), row.number(3), row.number(4) == 1,
                                          row.number(5) == 1};
            });
  read_rows(database, "ACCELKIT_PAUSES", {"rank", "start", "end"}, [&](ResultRow row) {
    if (const auto pause = interval_in(row)) coverage_[row.number(0)].pauses.push_back(*pause);
  });
  for (auto& [rank, coverage] : coverage_) std::ranges::sort(coverage.pauses, {}, &Interval::start);
}

void ExportedRanks::describe(TraceInfo& trace) const {
  append(trace.warnings, warnings_of(trace.rank));
  const auto known = coverage_.find(trace.rank);
  if (known == coverage_.end()) return;
  const Coverage& coverage = known->second;
  trace.recording = coverage.recording;
  trace.job_size = coverage.job_size;
  trace.is_partial = coverage.is_partial;
  trace.has_losses |= coverage.has_losses;
  trace.pauses = coverage.pauses;
}

std::vector<int64_t> ExportedRanks::numbers() const {
  std::vector<int64_t> numbers;
  numbers.reserve(processes_.size());
  for (const auto& [rank, processes] : processes_) numbers.push_back(rank);
  return numbers;
}

std::vector<std::string> ExportedRanks::warnings_of(int64_t rank) const {
  return warnings_.contains(rank) ? warnings_.at(rank) : std::vector<std::string>();
}

std::shared_ptr<const SmallTables> ExportedRanks::small_tables(const sqlite::Database& database) {
  const std::lock_guard lock(mutex_);
  auto tables = small_tables_ ? small_tables_ : std::make_shared<const SmallTables>(database);
  if (processes_.size() > 1) small_tables_ = tables;
  return tables;
}

sqlite::Selection ExportedRanks::rows_of(int64_t rank, const sqlite::Database& database,
                                         const std::string& table) {
  if (processes_.size() == 1) return {};
  const std::string owner =
      database.columns(table).contains("globalPid") ? "globalPid" : "globalTid";
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = rowids_.try_emplace(table);
  Rowids& rowids = entry->second;
  if (is_new) {
    database.query(
        fmt::format("SELECT {} >> {}, rowid FROM {}", owner, thread_bits, csv_quoted(table)),
        [&](ResultRow row) {
          const int64_t rowid = row.number(1);
          rowids.try_emplace(row.number(0), rowid, rowid).first->second.second = rowid;
        });
  }
  const std::vector<int64_t>& own = processes_.at(rank);
  const auto is_own = [&own](int64_t id) { return std::ranges::count(own, id >> thread_bits) > 0; };
  sqlite::Selection selection{{sqlite::formula(is_own, owner)}};
  auto& [first, last] = selection.rowids;
  std::swap(first, last);  // no rows, so far
  for (const int64_t id : own) {
    if (!rowids.contains(id)) continue;
    first = std::min(first, rowids[id].first);
    last = std::max(last, rowids[id].second);
  }
  return selection;
}

}  // namespace accelkit::nsight
