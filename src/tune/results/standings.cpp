#include "tune/results/standings.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

constexpr size_t most_finalists = 3;

// Not every rank has to give a number. But a trial with fewer numbers than another gets no time,
// because the missing rank may have been the slowest.
Trial unless_ranks_are_missing(const Trial& trial, int64_t most_ranks) {
  if (!trial.ok() || trial.ranks >= most_ranks) return trial;
  return {Outcome::no_time,
          fmt::format("only {} of {} ranks gave a time", trial.ranks, most_ranks)};
}

}  // namespace

std::vector<Contender> contenders(const std::vector<Entry>& entries, Space& space,
                                  const Measure& measure) {
  int64_t most_ranks = 0;
  for (const Entry& entry : entries) most_ranks = std::max(most_ranks, entry.trial.ranks);
  std::map<Point, Contender> by_point;
  for (const Entry& entry : entries) {
    const std::optional<Point> point = space.find(entry.parameters);
    if (!point) continue;
    const Trial trial = unless_ranks_are_missing(entry.trial, most_ranks);
    Contender& contender =
        by_point.try_emplace(*point, Contender{*point, entry.parameters, trial}).first->second;
    contender.is_verified = trial.is_verified;
    if (entry.final.empty()) continue;
    if (!trial.ok()) contender.latest_failure = trial;
    std::ranges::copy(trial.values, std::back_inserter(contender.finals[entry.final]));
  }
  std::vector<Contender> all;
  for (auto& [point, contender] : by_point) all.push_back(std::move(contender));
  std::ranges::stable_sort(all, {}, [&](const Contender& contender) {
    if (!contender.search.ok()) return HUGE_VAL;
    return measure.maximize ? -contender.search.median() : contender.search.median();
  });
  return all;
}

Final choose_final(const std::vector<Contender>& all, const std::optional<Point>& default_point) {
  const auto standard = std::ranges::find(all, default_point, &Contender::point);
  const auto has_failed = [](const Contender* contender) { return !contender->verdict().ok(); };
  Final final;
  for (size_t first = 0; first < all.size() && std::ranges::all_of(final.finalists, has_failed);
       first += most_finalists) {
    final.finalists.clear();
    for (size_t i = first; i < std::min(first + most_finalists, all.size()); ++i)
      final.finalists.push_back(&all[i]);
  }
  if (standard != all.end() && std::ranges::count(final.finalists, &*standard) == 0)
    final.finalists.push_back(&*standard);
  for (const Contender* contender : final.finalists) {
    for (const auto& [name, word] : contender->parameters) final.name += word + '\0';
  }
  final.name = checksum_of(final.name);
  std::erase_if(final.finalists, has_failed);
  return final;
}

const Contender* witness_for(const Contender& contender, const std::vector<Contender>& all,
                             const std::optional<Point>& default_point) {
  std::vector<const Contender*> passed;
  for (const Contender& other : all) {
    if (&other == &contender || !other.verdict().ok()) continue;
    if (other.point == default_point) return &other;
    passed.push_back(&other);
  }
  // One from just behind the finalists is quick, too.
  return passed.empty() ? nullptr : passed[std::min<size_t>(usual_finalists, passed.size()) - 1];
}

Winner pick_winner(const Final& final, const std::optional<Point>& default_point, const Spec& spec,
                   double confidence) {
  const bool maximize = spec.measure.maximize;
  const auto values = [&](const Contender* contender) -> const std::vector<double>& {
    return contender->finals.at(final.name);
  };
  const bool has_ratios = std::ranges::all_of(final.finalists, [&](const Contender* contender) {
    return std::ranges::min(values(contender)) > 0;
  });
  const auto mean_of = has_ratios ? geometric_mean : arithmetic_mean;
  const auto compare = has_ratios ? paired_ratio : paired_difference;
  const Contender* best = std::ranges::min(final.finalists, {}, [&](const Contender* contender) {
    const double mean = mean_of(values(contender), confidence).value;
    return std::pair(maximize ? -mean : mean, contender->point != default_point);
  });
  Winner winner{best->point, mean_of(values(best), confidence)};
  winner.is_verified = spec.is_persistent ? best->is_verified : !spec.verifications.empty();
  // The best of several had several chances to be lucky, so Bonferroni's correction is applied.
  const double pair_confidence =
      1 - (1 - confidence) / static_cast<double>(std::max<size_t>(1, final.finalists.size() - 1));
  for (const Contender* other : final.finalists) {
    const Estimate advantage = maximize ? compare(values(best), values(other), pair_confidence)
                                        : compare(values(other), values(best), pair_confidence);
    if (other->point == default_point) (has_ratios ? winner.gain : winner.lead) = advantage;
    if (other != best && advantage.low <= (has_ratios ? 1 : 0)) winner.ties.push_back(other->point);
  }
  return winner;
}

}  // namespace accelkit::tune
