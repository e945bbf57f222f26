#include "readers/jobs/runs.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/units.h"
#include "readers/jobs/rank_sets.h"

namespace accelkit {
namespace {

// A front end starts and stops its profiler at about the time that its workers do.
constexpr int64_t most_front_end_lead = 1'000'000'000;

using Recordings = std::vector<Recording*>;

// Recordings that may be of one job have the same form and job size, and all or none has a rank.
std::vector<Recordings> sort_into_families(const Recordings& recordings) {
  std::vector<Recordings> families;
  std::map<std::tuple<const Form*, int64_t, bool>, uint32_t> known;
  for (Recording* one : recordings) {
    const uint32_t index = index_for({&one->form(), one->rank_count, one->rank == no_value}, known,
                                     families, [] { return Recordings(); });
    families[index].push_back(one);
  }
  return families;
}

bool lie_together(const Recording& a, const Recording& b) {
  using std::filesystem::path;
  return a.argument == b.argument || path(a.path()).parent_path() == path(b.path()).parent_path();
}

bool have_same_ranks(const RankSet& a, const RankSet& b) {
  return std::ranges::equal(a.recordings, b.recordings, {}, &Recording::rank, &Recording::rank);
}

bool all_have_same_ranks(const std::vector<RankSet>& sets) {
  return std::ranges::all_of(sets,
                             [&](const RankSet& set) { return have_same_ranks(set, sets[0]); });
}

// Inspecting a file costs as much as a report on it, so a family with ranks is inspected only as
// far as the starts of its files leave a doubt.
void inspect_where_in_doubt(const Recordings& family, bool may_have_front_end) {
  const std::vector<RankSet> sets = sort_into_rank_sets(family);
  const bool lacks_a_time = std::ranges::any_of(
      family, [](const Recording* one) { return one->is_inspected || one->time == no_value; });
  if (lacks_a_time || !all_have_same_ranks(sets)) {
    for (Recording* recording : family) recording->inspect();
    return;
  }
  for (size_t i = 0; i < sets.size(); ++i) {
    Recording& first = *sets[i].recordings[0];
    if (may_have_front_end) first.inspect();
    if (i == 0) continue;
    // Jobs that start together may be replicas.
    Recording& earlier = *sets[i - 1].recordings[0];
    const double delay = static_cast<double>(first.time) - static_cast<double>(earlier.time);
    if (delay > most_rank_delay || !lie_together(earlier, first)) continue;
    earlier.inspect();
    first.inspect();
  }
}

bool is_front_end_of(const Recording& front_end, const Recording& worker) {
  if (!worker.has_work || !worker.extent || !front_end.extent) return false;
  const bool is_same_process =
      worker.process.second != no_value && worker.process == front_end.process;
  return worker.form().profiler == front_end.form().profiler && !is_same_process &&
         front_end.extent->start - most_front_end_lead < worker.extent->end &&
         worker.extent->start - most_front_end_lead < front_end.extent->end &&
         lie_together(front_end, worker);
}

// Takes the front ends out of the list, and returns their paths by one of their workers.
std::map<const Recording*, std::vector<std::string>> remove_front_ends(Recordings& recordings) {
  Recordings workers;
  std::ranges::copy_if(recordings, std::back_inserter(workers), &Recording::has_work);
  std::map<const Recording*, std::vector<std::string>> front_ends;
  std::erase_if(recordings, [&](const Recording* recording) {
    if (recording->has_work) return false;
    const auto worker = std::ranges::find_if(
        workers, [&](const Recording* other) { return is_front_end_of(*recording, *other); });
    if (worker == workers.end()) return false;
    front_ends[*worker].push_back(recording->path());
    return true;
  });
  return front_ends;
}

// Recordings without ranks join the latest job beside which they ran.
std::vector<RankSet> join_simultaneous(Recordings family) {
  std::ranges::stable_sort(
      family, {}, [](const Recording* one) { return one->extent ? one->extent->start : no_value; });
  std::vector<RankSet> sets;
  for (Recording* recording : family) {
    const auto is_same_process = [&](const Recording* member) {
      return recording->process.second != no_value && member->process == recording->process;
    };
    const auto ran_beside = [&](const Recording* member) {
      return ran_together(*member, *recording);
    };
    const auto set = std::find_if(sets.rbegin(), sets.rend(), [&](const RankSet& earlier) {
      return std::ranges::any_of(earlier.recordings, ran_beside) &&
             std::ranges::none_of(earlier.recordings, is_same_process);
    });
    (set == sets.rend() ? sets.emplace_back() : *set).recordings.push_back(recording);
  }
  return sets;
}

// Says why a file stands alone although files of its job's other ranks seem to be there.
std::string why_apart(const RankSet& set, bool have_same_ranks) {
  const Recording& first = *set.recordings[0];
  if (set.is_ambiguous) {
    return "Several jobs with the same ranks ran at once, and their files' names do not tell which "
           "belong together, so each file is read as a job. Name the files of one job, or give "
           "each job a folder.";
  }
  if (have_same_ranks || set.recordings.size() > 1 || first.rank_count < 2) return "";
  return fmt::format(
      "This is only rank {} of {}. The files of other ranks were recorded at another time, or "
      "belong with another file of this rank.",
      first.rank, first.rank_count);
}

class Sorter {
 public:
  explicit Sorter(Recordings recordings) : recordings_(std::move(recordings)) {}

  std::vector<JobFiles> sort() && {
    if (recordings_.size() > 1) inspect();
    front_ends_ = remove_front_ends(recordings_);
    for (const Recordings& family : sort_into_families(recordings_)) add_family(family);
    return std::move(jobs_);
  }

 private:
  void inspect() {
    for (Recording* recording : recordings_) {
      if (recording->rank == no_value) recording->inspect();
      recording->take_rank_from_path();
    }
    const std::vector<Recordings> families = sort_into_families(recordings_);
    const bool may_have_front_end = families.size() > 1;
    for (const Recordings& family : families) {
      if (family[0]->rank != no_value) inspect_where_in_doubt(family, may_have_front_end);
    }
  }

  void add_family(const Recordings& family) {
    const bool has_ranks = family[0]->rank != no_value;
    const std::vector<RankSet> sets =
        has_ranks ? sort_into_rank_sets(family) : join_simultaneous(family);
    const bool have_same_ranks = !has_ranks || all_have_same_ranks(sets);
    for (size_t i = 0; i < sets.size(); ++i) {
      const bool is_replica = i > 0 && are_replicas(sets[i - 1], sets[i]);
      JobFiles job{.run = is_replica ? jobs_.back().run : jobs_.size()};
      // One warning is enough for all the files that it is about.
      const bool is_told = is_replica && sets[i - 1].is_ambiguous;
      if (std::string why = why_apart(sets[i], have_same_ranks); !why.empty() && !is_told)
        job.warnings.push_back(std::move(why));
      for (const Recording* recording : sets[i].recordings) add_recording(*recording, job);
      jobs_.push_back(std::move(job));
    }
  }

  static bool are_replicas(const RankSet& a, const RankSet& b) {
    const Recording& first = *a.recordings[0];
    return (a.is_ambiguous && b.is_ambiguous) ||
           (ran_together(first, *b.recordings[0]) && lie_together(first, *b.recordings[0]));
  }

  void add_recording(const Recording& recording, JobFiles& job) {
    job.recordings.push_back(recording);
    const auto paths = front_ends_.find(&recording);
    if (paths == front_ends_.end()) return;
    const int64_t more = std::ssize(paths->second) - 1;
    job.warnings.push_back(fmt::format(
        "Not a rank, since it has no device work or communication: {}{}. Name it alone to read it.",
        paths->second[0], more > 0 ? " and " + counted(more, "more file", "more files") : ""));
  }

  Recordings recordings_;
  std::map<const Recording*, std::vector<std::string>> front_ends_;
  std::vector<JobFiles> jobs_;
};

}  // namespace

std::vector<JobFiles> sort_into_jobs(std::vector<Recording> recordings) {
  Recordings parts;
  for (Recording& recording : recordings) {
    if (!recording.is_whole_job) parts.push_back(&recording);
  }
  std::vector<JobFiles> jobs = Sorter(std::move(parts)).sort();
  for (Recording& recording : recordings) {
    if (recording.is_whole_job) jobs.push_back({{std::move(recording)}, jobs.size()});
  }

  const auto place = [](const Recording& recording) {
    return std::tie(recording.argument, recording.path());
  };
  for (JobFiles& job : jobs) std::ranges::sort(job.recordings, {}, place);
  std::ranges::sort(jobs, {}, [&](const JobFiles& job) { return place(job.recordings[0]); });
  return jobs;
}

}  // namespace accelkit
