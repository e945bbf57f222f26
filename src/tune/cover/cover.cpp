// The best of noisy trials is partly the luckiest, and the same holds for the best cover. So each
// pair of a case and a configuration has two trials: the first chooses the rule, and the second,
// which is run only for the pairs that were chosen and for the winners, says what it loses.
#include "tune/cover/cover.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/text.h"
#include "tune/journal/files.h"
#include "tune/tune.h"

namespace accelkit::tune {
namespace {

constexpr size_t choosing = 0;
constexpr size_t assessing = 1;

// A split or a further configuration must gain more than noise of this size in each case would.
constexpr double usual_noise = 0.01;

// The trials of one configuration on one case.
struct Pair {
  bool is_usable = false;
  std::vector<double> values = {};  // These are the medians of its trials, in order.
};

struct MeasuredCase {
  size_t index;
  Point winner;
  // There is a pair for each candidate, and then one for the winner if it is no candidate.
  std::vector<Pair> pairs = {};
  size_t own = 0;  // The winner's place among the pairs.
  int64_t most_ranks = 0;
};

std::set<size_t> configurations_in(const RuleNode& node) {
  if (!node.condition) return {node.configuration};
  std::set<size_t> all = configurations_in(node.branches[0]);
  all.merge(configurations_in(node.branches[1]));
  return all;
}

std::set<size_t> configurations_in(const Rule& rule) {
  std::set<size_t> all = configurations_in(rule.tree);
  for (const auto& [index, configuration] : rule.exceptions) {
    if (configuration) all.insert(*configuration);
  }
  return all;
}

void renumber(RuleNode& node, const std::function<size_t(size_t)>& number_of) {
  if (!node.condition) node.configuration = number_of(node.configuration);
  for (RuleNode& branch : node.branches) renumber(branch, number_of);
}

class CoverFinder {
 public:
  CoverFinder(const Spec& spec, const CoverSource& source)
      : spec_(spec), source_(source), shapes_(shapes_of(spec.cases)) {}

  Cover find(size_t most) && {
    for (const size_t index : shapes_.distinct) {
      if (const std::optional<Point>& winner = source_.winners[index])
        cases_.push_back({index, *winner});
    }
    choose_candidates();
    for (MeasuredCase& one : cases_) {
      read_journal(one);
      std::set<size_t> pairs;
      for (size_t pair = 0; pair < one.pairs.size(); ++pair) pairs.insert(pair);
      measure(one, pairs, choosing);
    }
    std::vector<Rule> rules;
    do {  // A failure in a second trial rules out its pair, and the rules are then fitted anew.
      drop_failed_winners();
      rules = fit_rules(most);
    } while (!measure_again(rules));
    if (!rules.empty()) describe(rules);
    return std::move(cover_);
  }

 private:
  // The candidates are those that won most often, and the default, which is likely to run anywhere.
  // Ties go by checksum, so that they are spread over the cases and outlast additions to them.
  void choose_candidates() {
    std::map<Point, int64_t> wins;
    for (const MeasuredCase& one : cases_) ++wins[one.winner];
    cover_.distinct_winners = wins.size();
    std::set<std::tuple<int64_t, std::string, Point>> ranked;
    for (const auto& [point, count] : wins) {
      std::vector<std::string> words;
      for (const auto& [name, word] : words_of(spec_, point)) words.push_back(word);
      ranked.emplace(-count, checksum_of(join(words, "\n")), point);
    }
    for (const auto& [count, checksum, point] : ranked) {
      if (candidates_.size() < most_cover_candidates) candidates_.push_back(point);
    }
    if (spec_.defaults.empty()) return;
    Point usual;
    for (const Parameter& parameter : spec_.parameters)
      usual.push_back(std::ranges::find(parameter.words, spec_.defaults.at(parameter.name)) -
                      parameter.words.begin());
    if (std::ranges::count(candidates_, usual) == 0) candidates_.push_back(usual);
  }

  [[nodiscard]] const Point& point_of(const MeasuredCase& one, size_t pair) const {
    return pair < candidates_.size() ? candidates_[pair] : one.winner;
  }

  // A trial with fewer ranks than another may lack the slowest, so it counts as a failure.
  static void note(MeasuredCase& one, size_t pair, const Trial& trial, bool is_for_cover) {
    if (!trial.ok() || trial.ranks < one.most_ranks) {
      one.pairs[pair].is_usable = false;
    } else if (is_for_cover) {
      one.pairs[pair].values.push_back(trial.median());
    }
  }

  // A failure in the search or in the finals also rules a pair out.
  void read_journal(MeasuredCase& one) const {
    one.own = std::ranges::find(candidates_, one.winner) - candidates_.begin();
    one.pairs.resize(std::max(candidates_.size(), one.own + 1));
    Space space(spec_, spec_.cases.rows[one.index]);
    std::map<Point, size_t> pairs;
    for (size_t pair = 0; pair < one.pairs.size(); ++pair) {
      pairs.emplace(point_of(one, pair), pair);
      one.pairs[pair].is_usable = space.has(point_of(one, pair));
    }
    const std::vector<Entry> entries = source_.entries(one.index);
    for (const Entry& entry : entries) one.most_ranks = std::max(one.most_ranks, entry.trial.ranks);
    for (const Entry& entry : entries) {
      const std::optional<Point> point = space.find(entry.parameters);
      if (const auto found = point ? pairs.find(*point) : pairs.end(); found != pairs.end())
        note(one, found->second, entry.trial, entry.final == cover_final);
    }
  }

  // Runs the trials of this number that the pairs lack, and returns whether all of them passed.
  bool measure(MeasuredCase& one, const std::set<size_t>& pairs, size_t trial) {
    std::vector<size_t> lacking;
    std::vector<Point> points;
    for (const size_t pair : pairs) {
      if (!one.pairs[pair].is_usable || one.pairs[pair].values.size() > trial) continue;
      lacking.push_back(pair);
      points.push_back(point_of(one, pair));
    }
    if (points.empty()) return true;
    const std::vector<Trial> trials = source_.run(one.index, points, trial == assessing);
    cover_.new_trials += std::ssize(trials);
    for (size_t i = 0; i < trials.size(); ++i) note(one, lacking[i], trials[i], true);
    return std::ranges::all_of(lacking, [&](size_t pair) { return one.pairs[pair].is_usable; });
  }

  void drop_failed_winners() {
    const auto has_failed = [](const MeasuredCase& one) { return !one.pairs[one.own].is_usable; };
    for (const MeasuredCase& one : cases_) {
      if (has_failed(one)) cover_.failed_winners.push_back(one.index);
    }
    std::ranges::sort(cover_.failed_winners);
    std::erase_if(cases_, has_failed);
  }

  [[nodiscard]] bool are_positive(size_t trials) const {
    for (const MeasuredCase& one : cases_) {
      for (const Pair& pair : one.pairs) {
        const auto values = std::span(pair.values).first(std::min(trials, pair.values.size()));
        if (std::ranges::any_of(values, [](double value) { return value <= 0; })) return false;
      }
    }
    return true;
  }

  // Returns a number of which less is better, and whose differences can be summed over the cases.
  [[nodiscard]] double cost_of(const Pair& pair, size_t trial) const {
    const double value = pair.values[trial];
    if (cover_.has_ratios) return std::log(value);
    return spec_.measure.maximize ? -value : value;
  }

  [[nodiscard]] double as_loss(double cost) const {
    return cover_.has_ratios ? std::expm1(cost) : cost;
  }

  [[nodiscard]] std::vector<CaseLosses> first_losses() const {
    std::vector<CaseLosses> all;
    for (const MeasuredCase& one : cases_) {
      std::vector<double> losses;
      for (const Pair& pair : one.pairs)
        losses.push_back(pair.is_usable ? cost_of(pair, choosing) : unusable);
      const double best = std::ranges::min(losses);
      losses.resize(candidates_.size());
      for (double& loss : losses) loss -= best;
      all.push_back({one.index, std::move(losses)});
    }
    return all;
  }

  // Scores have no known scale, so the noise is taken as a share of how much the candidates differ.
  [[nodiscard]] double least_gain(const std::vector<CaseLosses>& losses) const {
    const auto count = static_cast<double>(losses.size());
    double spread = 0;
    for (const CaseLosses& one : losses) spread += largest_loss({one}) / count;
    return usual_noise * std::sqrt(count) * (cover_.has_ratios || spread == 0 ? 1 : spread);
  }

  // Returns rules with more and more configurations, each of which is clearly better than the last.
  std::vector<Rule> fit_rules(size_t most) {
    if (cases_.empty()) return {};
    cover_.has_ratios = !spec_.measure.maximize && are_positive(choosing + 1);
    const std::vector<CaseLosses> losses = first_losses();
    const double gain = least_gain(losses);
    std::vector<Rule> rules;
    std::vector<size_t> selected;
    std::pair<size_t, double> to_beat{losses.size(), -unusable};
    while (selected.size() < std::min(most, candidates_.size())) {
      selected = with_one_more(std::move(selected), losses);
      Rule rule = fit_rule(shapes_, losses, selected, gain);
      size_t left_out = 0;
      double total = 0;
      for (const CaseLosses& one : losses) {
        const std::optional<size_t> candidate = rule.configuration_of(shapes_, one.case_index);
        left_out += candidate ? 0 : 1;
        total += candidate ? one.by_candidate[*candidate] : 0;
      }
      if (std::pair(left_out, total) >= to_beat) continue;
      to_beat = {left_out, total - gain};
      const size_t size = configurations_in(rule).size();
      std::erase_if(rules, [&](const Rule& old) { return configurations_in(old).size() >= size; });
      rules.push_back(std::move(rule));
    }
    return rules;
  }

  // Returns whether all the second trials passed. Those of one case run one after another, so that
  // a drift of the machine cancels.
  bool measure_again(const std::vector<Rule>& rules) {
    bool have_passed = true;
    for (MeasuredCase& one : cases_) {
      std::set<size_t> pairs{one.own};
      for (const Rule& rule : rules) {
        if (const auto candidate = rule.configuration_of(shapes_, one.index))
          pairs.insert(*candidate);
      }
      have_passed = measure(one, pairs, assessing) && have_passed;
    }
    return have_passed;
  }

  [[nodiscard]] double second_cost(const MeasuredCase& one, size_t candidate) const {
    return cost_of(one.pairs[candidate], assessing) - cost_of(one.pairs[one.own], assessing);
  }

  [[nodiscard]] CoverLoss loss_of(const Rule& rule) const {
    CoverLoss loss{.configurations = configurations_in(rule).size(), .worst = -unusable};
    for (const MeasuredCase& one : cases_) {
      const std::optional<size_t> candidate = rule.configuration_of(shapes_, one.index);
      if (!candidate) {
        ++loss.cases_left_out;
        continue;
      }
      const double cost = second_cost(one, *candidate);
      loss.mean += cost;
      if (cost > loss.worst) std::tie(loss.worst, loss.worst_case) = std::tie(cost, one.index);
    }
    loss.mean = as_loss(loss.mean / static_cast<double>(cases_.size() - loss.cases_left_out));
    loss.worst = as_loss(loss.worst);
    return loss;
  }

  void describe(const std::vector<Rule>& rules) {
    cover_.has_ratios = cover_.has_ratios && are_positive(assessing + 1);
    for (const Rule& rule : rules) cover_.losses.push_back(loss_of(rule));
    const auto number_of = [&](size_t candidate) -> size_t {
      std::vector<Point>& all = cover_.configurations;
      if (std::ranges::count(all, candidates_[candidate]) == 0)
        all.push_back(candidates_[candidate]);
      return std::ranges::find(all, candidates_[candidate]) - all.begin();
    };
    cover_.rule = rules.back();
    renumber(cover_.rule.tree, number_of);
    for (auto& [index, candidate] : cover_.rule.exceptions) {
      if (candidate) candidate = number_of(*candidate);
    }
    double squares = 0;
    for (const MeasuredCase& one : cases_) {
      const Pair& own = one.pairs[one.own];
      squares += std::pow(cost_of(own, assessing) - cost_of(own, choosing), 2);
      if (const auto candidate = rules.back().configuration_of(shapes_, one.index)) {
        cover_.cases.push_back({one.index, number_of(*candidate),
                                one.pairs[*candidate].values[assessing], own.values[assessing],
                                as_loss(second_cost(one, *candidate))});
      }
    }
    cover_.noise = as_loss(std::sqrt(squares / static_cast<double>(cases_.size())));
  }

  const Spec& spec_;
  const CoverSource& source_;
  Shapes shapes_;
  std::vector<Point> candidates_;
  std::vector<MeasuredCase> cases_;
  Cover cover_;
};

}  // namespace

Cover find_cover(const Spec& spec, size_t most, const CoverSource& source) {
  return CoverFinder(spec, source).find(most);
}

}  // namespace accelkit::tune
