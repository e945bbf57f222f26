#include "analysis/clocks/collective_ends.h"

#include <bit>

#include "base/text.h"

namespace accelkit {
namespace {

using End = CollectiveEnds::End;
using Series = CollectiveEnds::Series;

// A rank keeps about this many ends, or 50 kB, shared among its longest series.
constexpr size_t most_ends = 2048;
constexpr size_t most_series = 16;
// Ends are kept in runs, so that two samples still overlap if one is numbered a little differently.
constexpr int64_t run_length = 64;
constexpr size_t least_runs = 4;
// Two recordings' numbers for one collective may differ by this much.
constexpr int64_t most_lag = 96;
// Later times are no real ones, and sums of them could overflow.
constexpr int64_t latest_time = max_time / 16;

// A broadcast, a reduction to one rank, a send and a receive may end at any distance on their
// ranks.
bool ends_together(const std::string& name) {
  const std::string words = folded(name);
  const auto has = [&](const char* word) { return words.find(word) != std::string::npos; };
  if (has("reduce")) return has("allreduce") || has("reducescatter") || has("devicereduce");
  return !has("send") && !has("recv") && !has("receive") && !has("broadcast");
}

void sample(Series& series, size_t most_runs) {
  std::vector<End>& ends = series.ends;
  // A collective that runs as several kernels ends with the last.
  std::ranges::sort(ends, {}, [](const End& end) { return std::pair(end.position, -end.time); });
  ends.erase(std::ranges::unique(ends, {}, &End::position).begin(), ends.end());
  series.count = std::ssize(ends);
  // With powers of two, the sparser of two samples lies within the denser.
  const auto stride = static_cast<int64_t>(std::bit_ceil(ends.size() / run_length / most_runs + 1));
  const int64_t first = ends[0].position;
  std::erase_if(ends, [&](const End& end) {
    return end.position - first >= 2 * most_lag && end.position / run_length % stride != 0;
  });
  ends.shrink_to_fit();
}

// Calls visit(own, other) for ends whose positions differ by `lag`, until that returns false.
template <class Visit>
void for_each_pair(const Series& own, const Series& other, int64_t lag, Visit visit) {
  auto a = own.ends.begin();
  auto b = other.ends.begin();
  while (a != own.ends.end() && b != other.ends.end()) {
    const int64_t distance = a->position + lag - b->position;
    if (distance == 0 && !visit(*a, *b)) return;
    if (distance <= 0) ++a;
    if (distance >= 0) ++b;
  }
}

// One way to pair two series. If it is the right one, the ranks agree on the time from each
// collective to the next, whatever their clocks' offset.
struct Pairing {
  int64_t lag = 0;
  size_t gaps = 0;      // how many such times were compared
  double mismatch = 0;  // their mean difference, without the largest quarter
  double offset = 0;    // between the clocks, at the last of them
};

std::optional<Pairing> try_lag(const Series& own, const Series& other, int64_t lag) {
  constexpr size_t most_gaps = 48;
  const size_t least_gaps =
      std::clamp<size_t>(lag == 0 ? 0 : std::min(own.count, other.count) / 2, 2, most_gaps);
  std::array<double, most_gaps> differences{};
  Pairing pairing{lag};
  bool is_first = true;
  for_each_pair(own, other, lag, [&](const End& a, const End& b) {
    const auto offset = static_cast<double>(b.time - a.time);
    if (!is_first) differences[pairing.gaps++] = std::abs(offset - pairing.offset);
    is_first = false;
    pairing.offset = offset;
    return pairing.gaps < most_gaps;
  });
  if (pairing.gaps < least_gaps) return std::nullopt;
  const std::span all = std::span(differences).first(pairing.gaps);
  const std::span kept = all.first(all.size() - all.size() / 4);
  std::ranges::nth_element(all, kept.end() - 1);
  for (const double difference : kept)
    pairing.mismatch += difference / static_cast<double>(kept.size());
  return pairing;
}

// Returns the pairings that fit about as well as the best.
std::vector<Pairing> plausible_pairings(const Series& own, const Series& other) {
  constexpr double usual_jitter = 10'000;
  std::vector<Pairing> pairings;
  for (int64_t lag = -most_lag; lag <= most_lag; ++lag) {
    if (const auto pairing = try_lag(own, other, lag)) pairings.push_back(*pairing);
  }
  if (pairings.empty()) return {};
  const double best = std::ranges::min(pairings, {}, &Pairing::mismatch).mismatch;
  std::erase_if(pairings,
                [&](const Pairing& each) { return each.mismatch > 3 * best + usual_jitter; });
  return pairings;
}

// Whether the clocks nearly agree as they are, if the recordings began some steps apart. That is
// more likely than clocks which differ by a whole number of steps.
bool clocks_suggest_a_lag(std::span<const Pairing> pairings, const Pairing& unlagged) {
  double step = std::numeric_limits<double>::max();
  double least_offset = std::numeric_limits<double>::max();
  for (const Pairing& pairing : pairings) {
    if (pairing.lag == 0) continue;
    step = std::min(step, std::abs(pairing.offset - unlagged.offset));
    least_offset = std::min(least_offset, std::abs(pairing.offset));
  }
  return least_offset < step / 20;
}

// Returns what to add to an own position to get the other's, if that is certain.
std::optional<int64_t> find_lag(const Series& own, const Series& other, bool is_cut) {
  constexpr size_t least_gaps_for_proof = 8;
  // The true lag might then be one that is not tried.
  if (own.is_counted && std::abs(own.count - other.count) > most_lag) return std::nullopt;
  const std::vector<Pairing> pairings = plausible_pairings(own, other);
  if (pairings.size() == 1 && pairings[0].gaps >= least_gaps_for_proof) return pairings[0].lag;

  // The program is too regular or too short for its times to tell, so its numbers must be trusted.
  const auto unlagged = std::ranges::find(pairings, 0, &Pairing::lag);
  if (unlagged == pairings.end()) return std::nullopt;
  if (own.is_counted &&
      (own.count != other.count || is_cut || clocks_suggest_a_lag(pairings, *unlagged))) {
    return std::nullopt;
  }
  return 0;
}

// No rank leaves a collective before another has entered it. Collectives that only have their name
// and number in common, on different communicators, break that rule.
bool overlap_once_corrected(const Series& own, const Series& other, int64_t lag,
                            const ClockCorrection& correction) {
  constexpr int64_t slack = 50'000;
  int64_t pairs = 0;
  int64_t overlapping = 0;
  for_each_pair(own, other, lag, [&](const End& a, const End& b) {
    const int64_t later_by = correction(a.time) - b.time;
    ++pairs;
    overlapping += std::abs(later_by) - slack <= (later_by > 0 ? a : b).duration ? 1 : 0;
    return true;
  });
  return 4 * overlapping >= 3 * pairs;
}

struct MatchedSeries {
  std::vector<TimePair> pairs;
  ClockFit fit;
};

std::optional<MatchedSeries> match(const Series& own, const Series& other, bool is_cut,
                                   Interval span) {
  const std::optional<int64_t> lag = find_lag(own, other, is_cut);
  if (!lag) return std::nullopt;
  std::vector<TimePair> pairs;
  for_each_pair(own, other, *lag, [&](const End& a, const End& b) {
    pairs.push_back({a.time, b.time});
    return true;
  });
  std::ranges::sort(pairs, {}, &TimePair::own);
  const std::optional<ClockFit> fit = fit_clock(pairs, span);
  if (!fit || !overlap_once_corrected(own, other, *lag, fit->correction)) return std::nullopt;
  return MatchedSeries{std::move(pairs), *fit};
}

}  // namespace

CollectiveEnds::CollectiveEnds(const StoredTrace& trace)
    : is_cut(trace.is_partial || trace.has_losses || !trace.pauses.empty()) {
  const RankCollectives rank = find_collective_calls(trace);
  std::vector<bool> is_usable(rank.names.size());
  for (size_t name = 0; name < is_usable.size(); ++name)
    is_usable[name] = ends_together(rank.names[name]);

  std::optional<Interval> time = trace.recording;
  std::map<uint64_t, int64_t> members;  // One of a rank's devices stands for all, in each series.
  for (const CollectiveCall& call : rank.calls) {
    const int64_t end = call.start + call.duration;
    if (!is_usable[call.name] || call.duration < 0 || std::abs(end) > latest_time ||
        call.position < 0 || call.position > max_time ||
        members.try_emplace(call.series, call.member).first->second != call.member) {
      continue;
    }
    Series& own = series[call.series];
    own.is_counted = call.is_counted;
    own.ends.push_back({call.position, end, call.duration});
    time = hull(time.value_or(Interval{end, end}), {end, end});
  }
  span = time.value_or(Interval{});

  std::vector<std::pair<size_t, uint64_t>> by_length;
  for (const auto& [key, own] : series) by_length.emplace_back(own.ends.size(), key);
  std::ranges::sort(by_length, std::greater());
  for (size_t i = most_series; i < by_length.size(); ++i) series.erase(by_length[i].second);
  for (auto& [key, own] : series)
    sample(own, std::max(most_ends / run_length / series.size(), least_runs));
}

void CollectiveEnds::shift_times(int64_t distance) {
  span = {span.start + distance, span.end + distance};
  for (auto& [key, own] : series) {
    for (End& end : own.ends) end.time += distance;
  }
}

std::optional<ClockFit> fit_on_collectives(const CollectiveEnds& own, const CollectiveEnds& other) {
  std::vector<MatchedSeries> matches;
  for (const auto& [key, series] : own.series) {
    const auto shared = other.series.find(key);
    if (shared == other.series.end()) continue;
    if (auto matched = match(series, shared->second, own.is_cut || other.is_cut, own.span))
      matches.push_back(*std::move(matched));
  }
  if (matches.empty()) return std::nullopt;

  // The series that agree with the best one, and are about as exact, may together be better.
  const ClockFit best =
      std::ranges::min_element(matches, {}, [](const auto& each) { return each.fit.error; })->fit;
  std::vector<TimePair> pairs;
  for (const auto& [own_pairs, fit] : matches) {
    const int64_t time = fit.correction.pivot;
    const auto distance =
        static_cast<double>(std::abs(fit.correction(time) - best.correction(time)));
    if (distance <= best.error && fit.jitter <= 2 * best.error)
      pairs.insert(pairs.end(), own_pairs.begin(), own_pairs.end());
  }
  std::ranges::sort(pairs, {}, &TimePair::own);
  const std::optional<ClockFit> pooled = fit_clock(pairs, own.span);
  return pooled && pooled->error < best.error ? *pooled : best;
}

}  // namespace accelkit
