#include "readers/nsight/session.h"

#include <fmt/format.h>

#include "model/nsight_ids.h"
#include "readers/nsight/small_tables.h"

namespace accelkit::nsight {
namespace {

using sqlite::Database;
using sqlite::ResultRow;

// The tables whose rows make a process a rank.
constexpr std::array work_tables{"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_MEMCPY",
                                 "CUPTI_ACTIVITY_KIND_MEMSET", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
                                 "MPI_COLLECTIVES_EVENTS",     "MPI_P2P_EVENTS"};

int64_t pid_in(int64_t global_id) {
  return global_id == no_value ? no_value : global_id >> thread_bits & id_mask;
}

// What the first and last rows of those tables tell.
struct WorkSample {
  std::set<int64_t> pids;
  int64_t end = 0;
};

WorkSample sample_work(const Database& database) {
  WorkSample sample;
  const std::set<std::string> tables = database.tables();
  for (const char* table : work_tables) {
    if (!tables.contains(table)) continue;
    const std::set<std::string> columns = database.columns(table);
    const auto or_null = [&](const std::string& name) {
      return columns.contains(name) ? fmt::format("[{}]", name) : "NULL";
    };
    for (const char* order : {"ASC", "DESC"}) {
      database.query(
          fmt::format("SELECT ifnull({}, {}), {} FROM {} ORDER BY rowid {} LIMIT 16",
                      or_null("globalPid"), or_null("globalTid"), or_null("end"), table, order),
          [&](ResultRow row) {
            sample.pids.insert(pid_in(row.number(0)));
            sample.end = std::clamp(row.number(1), sample.end, max_time);
          });
    }
  }
  return sample;
}

void read_mpi_ranks(const Database& database, Recording& recording) {
  std::set<int64_t> ranks;
  read_rows(database, "MPI_RANKS", {"rank"}, [&](ResultRow row) {
    if (row.number(0) >= 0) ranks.insert(row.number(0));
  });
  if (!ranks.empty()) recording.rank = *ranks.begin();
  read_rows(database, "MPI_RANKS", {"globalTid", "rank"}, [&](ResultRow row) {
    if (row.number(1) >= 0) recording.ranks_by_pid[pid_in(row.number(0))] = row.number(1);
  });
}

}  // namespace

void describe_session(const Database& database, Recording& recording) {
  const WorkSample work = sample_work(database);
  read_mpi_ranks(database, recording);
  recording.is_inspected = true;
  recording.has_work = !work.pids.empty();
  if (recording.has_work) recording.process.second = *work.pids.begin();
  read_rows(database, "TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](ResultRow row) {
    if (row.text(0) == "Hostname") recording.process.first = row.text(1);
  });
  read_rows(database, "TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](ResultRow row) {
    const int64_t start = row.number(0);
    if (start <= 0 || start >= max_time) return;
    recording.time = start;
    recording.extent = {start, start + recorded_time(database).value_or(Interval{0, work.end}).end};
  });

  // nsys lists the streams of every process that used CUDA, which spares a search of the events.
  std::set<int64_t> pids;
  read_rows(database, "TARGET_INFO_CUDA_STREAM", {"processId"},
            [&](ResultRow row) { pids.insert(row.number(0)); });
  const bool lists_processes = !pids.empty();
  pids.insert(work.pids.begin(), work.pids.end());
  for (const auto& [pid, rank] : recording.ranks_by_pid) pids.insert(pid);
  recording.may_hold_several_ranks = recording.has_work && (!lists_processes || pids.size() > 1);
}

}  // namespace accelkit::nsight
