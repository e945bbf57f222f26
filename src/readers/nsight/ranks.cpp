#include "readers/nsight/ranks.h"

#include "base/error.h"
#include "base/units.h"

namespace accelkit::nsight {
namespace {

// Ample for a launch and for hosts' clocks, in nanoseconds.
constexpr int64_t most_start_spread = 60'000'000'000;

}  // namespace

std::optional<Job::Part> part_of_job(const sqlite::Database& database) {
  if (!database.columns("MPI_RANKS").contains("rank") ||
      !database.columns("TARGET_INFO_SESSION_START_TIME").contains("utcEpochNs")) {
    return std::nullopt;
  }
  std::optional<Job::Part> part;
  database.query(
      "SELECT min(rank), max(rank), (SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME) FROM "
      "MPI_RANKS",
      [&](sqlite::ResultRow row) {
        if (row.number(0) >= 0 && row.number(0) == row.number(1) && row.number(2) > 0)
          part = {row.number(0), row.number(2)};
      });
  return part;
}

void join_parts(std::vector<Job>& jobs) {
  std::vector<Job*> parts;
  for (Job& job : jobs) {
    if (job.part) parts.push_back(&job);
  }
  if (parts.size() < 2) return;
  const auto rank_of = [](const Job* job) { return job->part->rank; };
  const auto [first, last] =
      std::ranges::minmax(parts, {}, [](const Job* job) { return job->part->start; });
  Job& whole = *parts[0];
  std::ranges::sort(parts, {}, rank_of);
  if (last->part->start - first->part->start > most_start_spread ||
      std::ranges::adjacent_find(parts, {}, rank_of) != parts.end()) {
    return;
  }
  Job joined{fmt::format("{} and {}", parts[0]->source,
                         counted(std::ssize(parts) - 1, "more rank", "more ranks"))};
  joined.unread = parts[0]->unread;
  for (const Job* job : parts) {
    joined.ranks.emplace_back([read = job->ranks[0], rank = job->part->rank](const Needs& needs) {
      Trace trace = read(needs);
      trace.rank = rank;
      return trace;
    });
  }
  whole = std::move(joined);
  std::erase_if(jobs, [](const Job& job) { return job.part.has_value(); });
}

}  // namespace accelkit::nsight
