#include "reports/diff/repeats.h"

#include <map>

#include "base/error.h"

namespace accelkit {
namespace {

constexpr int64_t hour = 3600'000'000'000;

// Repeats follow one another, while what a log folder has kept from another day is of other code.
constexpr int64_t most_time_between_repeats = 12 * hour;

void check_are_repeats(const std::string& folder, const std::vector<const Job*>& jobs) {
  constexpr std::string_view advice = "name the files of the runs to compare: A1 A2 --vs B1 B2";
  std::map<int64_t, const Job*> by_start;
  for (const Job* job : jobs) {
    if (job->origin.profiler != jobs[0]->origin.profiler) {
      throw UsageError("{} holds traces of different profilers, such as {} and {}; {}", folder,
                       jobs[0]->source, job->source, advice);
    }
    if (const int64_t start = job->origin.find_start(); start != no_value) by_start[start] = job;
  }
  const auto earlier = std::ranges::adjacent_find(by_start, [](const auto& a, const auto& b) {
    return b.first - a.first > most_time_between_repeats;
  });
  if (earlier == by_start.end()) return;
  const auto later = std::next(earlier);
  throw UsageError("{} holds runs that may not be repeats: {} is {} hours older than {}; {}",
                   folder, earlier->second->source, (later->first - earlier->first) / hour,
                   later->second->source, advice);
}

}  // namespace

std::vector<std::vector<Job>> sort_into_repeats(std::vector<Job> jobs) {
  std::vector<std::vector<Job>> repeats;
  std::map<size_t, uint32_t> known;
  for (Job& job : jobs) {
    const uint32_t index =
        index_for(job.origin.run, known, repeats, [] { return std::vector<Job>(); });
    repeats[index].push_back(std::move(job));
  }

  std::map<std::string, std::vector<const Job*>> by_folder;
  for (const std::vector<Job>& replicas : repeats) {
    const Job& job = replicas[0];
    if (!job.origin.folder.empty()) by_folder[job.origin.folder].push_back(&job);
  }
  for (const auto& [folder, found] : by_folder) {
    if (found.size() > 1) check_are_repeats(folder, found);
  }
  return repeats;
}

}  // namespace accelkit
