#include "reports/page/critical_marks.h"

#include <fmt/core.h>

#include "model/interval_set.h"
#include "reports/phases.h"
#include "reports/replay/wording.h"

namespace accelkit {
namespace {

using Sort = replay::PathPiece::Sort;

// The page cannot show many more events than this apart.
constexpr int64_t most_events = 400'000;

struct RankPath {
  std::vector<int64_t> ends_of_work;
  std::map<replay::LaneId, IntervalSet> host;

  void add(const replay::PathPiece& piece) {
    if (piece.sort <= Sort::communication) ends_of_work.push_back(piece.time.end);
    if (piece.sort == Sort::host || piece.sort == Sort::batch) host[piece.thread].add(piece.time);
  }

  void sort() {
    std::ranges::sort(ends_of_work);
    for (auto& [thread, times] : host) times.normalize();
  }

  // Work that merely runs beside the path is not on it, so work is known by its end.
  [[nodiscard]] bool has_work(const TimeLanes::Span& span) const {
    const auto end =
        std::ranges::lower_bound(ends_of_work, span.events == 1 ? span.end : span.start + 1);
    return end != ends_of_work.end() && *end <= span.end;
  }

  [[nodiscard]] bool has_host_time(replay::LaneId thread, const TimeLanes::Span& span) const {
    const auto own = host.find(thread);
    if (own == host.end()) return false;
    const std::span<const Interval> times = own->second.intervals();
    const auto next = std::ranges::upper_bound(times, span.start, {}, &Interval::end);
    return next != times.end() && next->start < span.end;
  }
};

}  // namespace

CriticalMarks::CriticalMarks(const Job& job)
    : limits_(limits_within_budget(job)), shares_clock_(job.shares_clock) {
  limits_.events = most_events / std::max<int64_t>(std::ssize(job.ranks), 1);
}

Input::Merge CriticalMarks::scan(const StoredTrace& trace, const SteadyState& steady) {
  return [this, rank = replay::LinkedRank(replay::Graph(trace, steady, limits_))]() mutable {
    ranks_.push_back(std::move(rank));
  };
}

std::string CriticalMarks::mark(std::span<TimeLanes::Lane> lanes,
                                std::span<const LaneOwner> owners) {
  std::vector<RankPath> paths(ranks_.size());
  const replay::CriticalPath whole(std::move(ranks_), shares_clock_);
  if (whole.job().empty()) return "";
  std::optional<Interval> covered;
  whole.walk([&](uint32_t rank, const replay::PathPiece& piece) {
    paths[rank].add(piece);
    covered = hull(covered.value_or(piece.time), piece.time);
  });
  if (!covered) return "";
  for (RankPath& path : paths) path.sort();
  for (size_t i = 0; i < lanes.size(); ++i) {
    const auto [rank, thread] = owners[i];
    for (TimeLanes::Span& span : lanes[i].spans) {
      span.is_critical =
          paths[rank].has_work(span) ||
          (thread != 0 && paths[rank].has_host_time(whole.lanes(rank)[thread], span));
    }
  }
  return fmt::format("The critical path was worked out from {} to {}.", time_text(covered->start),
                     time_text(covered->end));
}

}  // namespace accelkit
