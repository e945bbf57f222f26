#include "readers/jobs/recording.h"

#include <filesystem>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "readers/text/numbers.h"

namespace accelkit {
namespace {

// Ranks that seem to start further apart than this do not share a clock.
constexpr int64_t longest_lead = 3600'000'000'000;

// A time before 2001 counts from a host's boot or from the start of the recording.
constexpr int64_t earliest_unix_time = 1'000'000'000'000'000'000;

int64_t rank_in_path(const std::filesystem::path& path) {
  for (const std::string name : {path.filename(), path.parent_path().filename()}) {
    for (const char* mark : {"rank", "rank-", "rank_"}) {
      if (const int64_t rank = number_after(name, mark); rank != no_value) return rank;
    }
  }
  return no_value;
}

int64_t start_of(const VendorBuilder& builder) {
  return builder.extent().value_or(Interval{}).start;
}

struct Ranks {
  StoredTrace read(size_t index, const Needs& needs) {
    if (const std::optional<Job>& job = ranks[index].job) {
      StoredTrace trace = job->ranks[0](needs);
      trace.rank = ranks[index].rank != no_value ? ranks[index].rank : static_cast<int64_t>(index);
      // Such a file names one host for all its processes, and counts from the start of its session.
      trace.origin = ranks[index].time;
      trace.processes[0].host = trace.names.intern(ranks[index].process.first);
      return trace;
    }
    // Time 0 is the start of the first rank, so the others wait for that one before they finish.
    std::unique_lock lock(mutex, std::defer_lock);
    if (index == 0) lock.lock();
    VendorBuilder builder = ranks[index].read(needs);
    const int64_t start = start_of(builder);
    if (index > 0) lock.lock();
    if (!origin) origin = index == 0 ? start : start_of(ranks[0].read({}));
    lock.unlock();

    const int64_t rank = ranks[index].rank != no_value ? ranks[index].rank : builder.rank;
    builder.trace.rank = rank != no_value ? rank : static_cast<int64_t>(index);
    return std::move(builder).finish(std::abs(start - *origin) <= longest_lead ? *origin : start);
  }

  std::vector<Recording> ranks;
  std::optional<int64_t> origin;  // known once the first rank has been read
  std::mutex mutex;
};

}  // namespace

VendorBuilder Recording::read(const Needs& needs) const {
  VendorBuilder builder(needs);
  for (const VendorFile& file : files) {
    builder.path = file.path;
    file.read(builder);
  }
  return builder;
}

void Recording::inspect() {
  if (std::exchange(is_inspected, true)) return;
  const VendorBuilder builder = read(Needs().add(device_work, {Ref::device}));
  extent = builder.extent();
  process = {builder.host, builder.pid};
  if (rank == no_value) rank = builder.rank;
  if (rank_count == no_value) rank_count = builder.rank_count;
  // Communication is slower to read, so it is looked for only where it decides.
  constexpr std::array communication{Kind::communication};
  has_work = builder.trace.has_any(device_work) ||
             read(Needs().add(communication, {Ref::thread})).trace.has_any(communication);
}

void Recording::take_rank_from_path() {
  if (rank != no_value) return;
  rank = rank_in_path(path());
  has_rank_from_path = rank != no_value;
}

int64_t Recording::unix_start() const {
  return extent && form().has_unix_time && extent->start >= earliest_unix_time ? extent->start
                                                                               : no_value;
}

void RecordingList::add(VendorFile file, size_t argument) {
  if (file.is_piece) {
    const auto [known, is_new] = by_home_.try_emplace({file.form, file.home}, recordings.size());
    const auto is_copy = [&](const VendorFile& other) {
      return other.path == file.path ||
             (file.first_time != no_value && other.first_time == file.first_time &&
              other.table == file.table);
    };
    if (!is_new && std::ranges::none_of(recordings[known->second].files, is_copy)) {
      recordings[known->second].files.push_back(std::move(file));
      return;
    }
    known->second = recordings.size();
  }
  recordings.push_back({{file}, argument, file.rank, file.rank_count, file.first_time});
}

void sort_by_rank(std::vector<Recording>& recordings) {
  std::ranges::stable_sort(recordings, {},
                           [](const Recording& rank) { return std::tie(rank.rank, rank.process); });
}

Job make_job(std::vector<Recording> ranks) {
  Job job;
  if (ranks.size() > 1 && ranks[0].rank_count > std::ssize(ranks)) {
    job.warnings.push_back(
        fmt::format("The files hold {} of the job's {} ranks.", ranks.size(), ranks[0].rank_count));
  }
  for (const Recording& rank : ranks) {
    if (!rank.job) continue;
    append(job.warnings, rank.job->warnings);
    if (job.unread.empty()) job.unread = rank.job->unread;
  }
  const auto shared = std::make_shared<Ranks>();
  shared->ranks = std::move(ranks);
  for (size_t index = 0; index < shared->ranks.size(); ++index)
    job.ranks.emplace_back(std::bind_front(&Ranks::read, shared, index));
  return job;
}

}  // namespace accelkit
