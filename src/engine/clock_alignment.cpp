#include "engine/clock_alignment.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "engine/clock_correction.h"
#include "engine/kept_ranks.h"

namespace accelkit {
namespace {

// A correction moves events into and out of a window, and needs an event's start for its duration.
Needs needs_for_correction(Needs needs) {
  needs.window = all_time;
  for (const Kind kind : all_kinds) {
    if (needs[kind].has(Value::duration)) needs.add(kind, {Value::start});
  }
  return needs;
}

std::string describe_unaligned(std::span<const RankClock> clocks) {
  constexpr size_t most_named = 5;
  std::vector<std::string> ranks;
  for (const RankClock& clock : clocks) {
    if (clock.reference != clocks[0].rank) ranks.push_back(std::to_string(clock.rank));
  }
  const size_t count = ranks.size();
  if (count == 0) return "";
  ranks.resize(std::min(count, most_named));
  return fmt::format(
      "The {} {}{} could not be aligned with rank {}'s, for lack of collectives that match. Times "
      "on different hosts agree only as well as those hosts' clocks.",
      count == 1 ? "clock of rank" : "clocks of ranks", join(ranks, ", "),
      count > most_named ? fmt::format(" and {} more", count - most_named) : "", clocks[0].rank);
}

}  // namespace

// Reads every rank for what it tells of its clock. The threads of a scan all ask for their ranks at
// once, so they share this work: if all but one waited, it would run on a single core.
class ClockAlignment::Survey {
 public:
  Survey(Job job, const ReportOptions& options, std::shared_ptr<Warnings> warnings)
      : source(std::move(job)),
        is_on_one_clock(source.ranks.size() < 2 || source.shares_clock),
        options_{.communication_pattern = options.communication_pattern},
        warnings_(std::move(warnings)),
        kept_(with_ranks_kept(source)),
        evidence_(source.ranks.size()) {}

  const std::vector<RankClock>& clocks(const Needs& wanted) {
    if (next_rank_ < evidence_.size()) {
      const Needs needs = needs_for_correction(wanted);
      parallel_for(worker_count(), [&](size_t /*task*/, size_t /*worker*/) {
        for (size_t index = 0; (index = next_rank_++) < evidence_.size();) survey(index, needs);
      });
    }
    std::unique_lock lock(mutex_);
    all_surveyed_.wait(lock, [&] { return surveyed_ == evidence_.size(); });
    if (failure_) std::rethrow_exception(failure_);
    if (clocks_.empty() && !evidence_.empty()) align();
    return clocks_;
  }

  StoredTrace read(size_t index, const Needs& wanted) {
    const ClockCorrection& correction = clocks(wanted)[index].correction;
    StoredTrace trace = kept_.ranks[index](needs_for_correction(wanted));
    for (const Kind kind : all_kinds) {
      if (wanted[kind].empty()) trace[kind] = EventStore();
    }
    correct_times(correction, trace);
    return trace;
  }

  const Job source;
  const bool is_on_one_clock;
  std::atomic<bool> has_kept_ranks = false;

 private:
  [[nodiscard]] ClockEvidence evidence_of(size_t index, const Needs& wanted) const {
    if (is_on_one_clock) return ClockEvidence(kept_.ranks[index](wanted));
    Needs of_collectives;
    add_collective_needs(of_collectives);
    const Preparation preparation(of_collectives, options_, {});
    StoredTrace trace = kept_.ranks[index](joint_needs(wanted, preparation.needs()));
    ClockEvidence evidence(trace);
    if (trace.is_instrumented) return evidence;
    preparation.apply(trace);
    evidence.ends = CollectiveEnds(trace);
    return evidence;
  }

  void survey(size_t index, const Needs& wanted) {
    has_kept_ranks = true;
    std::exception_ptr failure;
    try {
      if (index < first_failed_) evidence_[index] = evidence_of(index, wanted);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    if (failure && index < first_failed_) {
      first_failed_ = index;
      failure_ = failure;
    }
    if (++surveyed_ == evidence_.size()) all_surveyed_.notify_all();
  }

  void align() {
    if (is_on_one_clock) {
      for (const ClockEvidence& rank : evidence_)
        clocks_.push_back({rank.rank, rank.host, evidence_[0].rank, {}, rank.start});
      return;
    }
    std::vector<ClockEvidence> evidence(evidence_.size());
    std::ranges::swap_ranges(evidence, evidence_);
    clocks_ = align_clocks(std::move(evidence));
    const std::string unaligned = accelkit::describe_unaligned(clocks_);
    if (warnings_ && !unaligned.empty()) warnings_->add(unaligned);
  }

  const ReportOptions options_;
  const std::shared_ptr<Warnings> warnings_;
  const Job kept_;
  std::vector<ClockEvidence> evidence_;
  std::atomic<size_t> next_rank_ = 0;
  std::atomic<size_t> first_failed_ = SIZE_MAX;

  std::mutex mutex_;  // It guards the rest.
  std::condition_variable all_surveyed_;
  size_t surveyed_ = 0;
  std::exception_ptr failure_;
  std::vector<RankClock> clocks_;
};

ClockAlignment::ClockAlignment(Job job, const ReportOptions& options,
                               std::shared_ptr<Warnings> warnings)
    : survey_(std::make_shared<Survey>(std::move(job), options, std::move(warnings))) {}

Job ClockAlignment::job() const {
  Job job = survey_->source;
  if (survey_->is_on_one_clock && !survey_->has_kept_ranks) return job;
  for (size_t index = 0; index < job.ranks.size(); ++index)
    job.ranks[index] = std::bind_front(&Survey::read, survey_, index);
  job.divide_files = {};
  job.stored_result = {};
  return job;
}

const std::vector<RankClock>& ClockAlignment::clocks(const Needs& needs) const {
  return survey_->clocks(needs);
}

int64_t ClockAlignment::earliest_time(const Needs& needs) const {
  int64_t earliest = max_time;
  for (const RankClock& clock : clocks(needs))
    earliest = std::min(earliest, clock.correction(clock.start));
  return earliest;
}

std::string ClockAlignment::describe_aligned() const {
  if (survey_->is_on_one_clock) return "";
  int64_t ranks = 0;
  double error = 0;
  for (const RankClock& clock : clocks()) {
    if (clock.collectives == 0 || clock.reference != clocks()[0].rank) continue;
    ++ranks;
    error = std::max(error, clock.error);
  }
  if (ranks == 0) return "";
  return fmt::format(
      "Times are on rank {}'s clock, with which {} aligned on the ends of collectives, to within "
      "about {}.",
      clocks()[0].rank, counted(ranks, "rank is", "ranks are"), readable_time(error));
}

std::string ClockAlignment::describe_unaligned() const {
  return survey_->is_on_one_clock ? "" : accelkit::describe_unaligned(clocks());
}

Job with_clocks_aligned(Job job, const ReportOptions& options, std::shared_ptr<Warnings> warnings) {
  return ClockAlignment(std::move(job), options, std::move(warnings)).job();
}

}  // namespace accelkit
