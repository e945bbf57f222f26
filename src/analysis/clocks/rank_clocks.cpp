#include "analysis/clocks/rank_clocks.h"

#include <queue>
#include <set>

#include "base/parallel.h"

namespace accelkit {
namespace {

// Sessions that seem to start further apart than this were timed by a clock that was never set.
constexpr int64_t longest_lead = 3600'000'000'000;
// Ranks that name one host and differ by more are on different ones, as containers can be.
constexpr double most_offset_on_a_host = 1'000'000;

// Returns what to add to a rank's times so that they count from the first rank's time 0, by the
// hosts' own clocks. The readers have done that for all but Nsight Systems' files.
int64_t lead_of(const ClockEvidence& rank, const ClockEvidence& first) {
  if (!rank.has_own_session || rank.origin == no_value || first.origin == no_value) return 0;
  const int64_t lead = rank.origin - first.origin;
  return std::abs(lead) <= longest_lead ? lead : 0;
}

// Returns the index of the first rank on each rank's clock.
std::vector<size_t> group_by_clock(std::span<const ClockEvidence> ranks) {
  std::map<std::pair<std::string, int64_t>, size_t> first_on_host;
  std::vector<size_t> clocks(ranks.size());
  for (size_t i = 0; i < ranks.size(); ++i) {
    const ClockEvidence& rank = ranks[i];
    const bool is_known = !rank.host.empty() && (!rank.has_own_session || rank.origin != no_value);
    clocks[i] = is_known ? first_on_host.try_emplace({rank.host, rank.origin}, i).first->second : i;
  }
  parallel_for(ranks.size(), [&](size_t i, size_t /*worker*/) {
    if (clocks[i] == i) return;
    const auto fit = fit_on_collectives(ranks[i].ends, ranks[clocks[i]].ends);
    if (fit && static_cast<double>(std::abs(fit->correction.shift)) >
                   most_offset_on_a_host + 3 * fit->error) {
      clocks[i] = i;
    }
  });
  return clocks;
}

// Returns the pairs of ranks to fit, whose number grows only as the ranks do. In each series, one
// rank of every clock is paired with the first clock's, and with the previous clock's in case the
// first is of no use. Neighbouring ranks are paired too, since a trace that names no communicators
// has one series for all of them.
std::set<std::pair<size_t, size_t>> choose_pairs(std::span<const ClockEvidence> ranks,
                                                 std::span<const size_t> clocks) {
  std::map<uint64_t, std::map<size_t, size_t>> members;  // by series and clock
  std::set<std::pair<size_t, size_t>> pairs;
  for (size_t i = 0; i < ranks.size(); ++i) {
    for (const auto& [key, series] : ranks[i].ends.series) members[key].try_emplace(clocks[i], i);
    if (i > 0 && clocks[i] != clocks[i - 1]) pairs.emplace(i, i - 1);
  }
  for (const auto& [key, by_clock] : members) {
    for (auto each = std::next(by_clock.begin()); each != by_clock.end(); ++each) {
      pairs.emplace(each->second, by_clock.begin()->second);
      pairs.emplace(each->second, std::prev(each)->second);
    }
  }
  return pairs;
}

// A fit of the clock `from` to the clock under which it is listed.
struct Link {
  size_t from;
  ClockFit fit;
};

std::vector<std::vector<Link>> link_clocks(std::span<const ClockEvidence> ranks,
                                           std::span<const size_t> clocks) {
  const std::set<std::pair<size_t, size_t>> chosen = choose_pairs(ranks, clocks);
  const std::vector pairs(chosen.begin(), chosen.end());
  std::vector<std::optional<ClockFit>> fits(pairs.size());
  parallel_for(pairs.size(), [&](size_t i, size_t /*worker*/) {
    fits[i] = fit_on_collectives(ranks[pairs[i].first].ends, ranks[pairs[i].second].ends);
  });
  std::vector<std::vector<Link>> links(ranks.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    std::optional<ClockFit>& fit = fits[i];
    if (!fit) continue;
    const size_t own = clocks[pairs[i].first];
    const size_t other = clocks[pairs[i].second];
    links[other].push_back({own, *fit});
    fit->correction = fit->correction.inverse();
    links[own].push_back({other, *fit});
  }
  return links;
}

// A chain of fits, from a clock to a reference.
struct Path {
  size_t reference;
  ClockCorrection correction = {};
  double error = 0;
  int64_t collectives = 0;  // of its first fit
};

// Dijkstra's algorithm, from one reference.
void find_paths(size_t reference, std::span<const std::vector<Link>> links,
                std::vector<std::optional<Path>>& paths) {
  using Entry = std::pair<double, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> nearest;
  paths[reference] = Path{reference};
  nearest.emplace(0, reference);
  while (!nearest.empty()) {
    const auto [error, clock] = nearest.top();
    nearest.pop();
    const Path onward = paths[clock].value();
    if (error > onward.error) continue;
    for (const auto& [from, fit] : links[clock]) {
      const Path path{reference, fit.correction.then(onward.correction), error + fit.error,
                      fit.pairs_used};
      std::optional<Path>& known = paths[from];
      const bool is_possible = std::abs(path.correction.shift) < max_time / 4;
      if (!is_possible || (known && (known->reference != reference || known->error <= path.error)))
        continue;
      known = path;
      nearest.emplace(path.error, from);
    }
  }
}

}  // namespace

ClockEvidence::ClockEvidence(const StoredTrace& trace)
    : rank(trace.rank), origin(trace.origin), has_own_session(trace.is_from_nsys) {
  // A launcher on another host may count as part of a rank, but it comes before the rank's own.
  for (const Process& process : trace.processes) {
    if (process.host != 0) host = trace.names[process.host];
  }
  start = trace.recording ? trace.recording->start : max_time;
  for (const EventStore& store : trace.stores) {
    if (!store.fields().has(Value::start)) continue;
    for (const EventBlock& block : store.blocks())
      start = std::min(start, block.extremes(Value::start).start);
  }
  if (start == max_time) start = 0;
}

std::vector<RankClock> align_clocks(std::vector<ClockEvidence> ranks) {
  for (ClockEvidence& rank : ranks) rank.ends.shift_times(lead_of(rank, ranks[0]));
  const std::vector<size_t> clocks = group_by_clock(ranks);
  const std::vector<std::vector<Link>> links = link_clocks(ranks, clocks);
  std::vector<std::optional<Path>> paths(ranks.size());
  std::vector<RankClock> aligned;
  for (size_t i = 0; i < ranks.size(); ++i) {
    if (!paths[clocks[i]]) find_paths(clocks[i], links, paths);
    const Path path = paths[clocks[i]].value();
    const ClockEvidence& rank = ranks[i];
    const ClockEvidence& reference = ranks[path.reference];
    const ClockCorrection correction =
        ClockCorrection{.shift = lead_of(rank, ranks[0])}.then(path.correction);
    int64_t offset = lead_of(reference, ranks[0]) - correction.shift_at(rank.start);
    if (rank.origin != no_value && reference.origin != no_value)
      offset += rank.origin - reference.origin;
    aligned.push_back({rank.rank, rank.host, reference.rank, correction, rank.start, offset,
                       path.error, path.collectives});
  }
  return aligned;
}

}  // namespace accelkit
