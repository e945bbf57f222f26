#include "tune/search/advisor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace accelkit::tune {
namespace {

// These bound the average time that a trial waits for advice to less than a millisecond.
constexpr size_t random_candidates = 1500;
constexpr size_t most_candidates = 4000;
constexpr size_t most_modelled = 300;

// A fit keeps no more than this, which leaves room in the model for the trials that follow.
constexpr size_t most_fitted_results = 200;
constexpr size_t most_fitted_pending = 32;

constexpr size_t leaders = 5;  // The neighbours of this many best configurations are candidates.
constexpr size_t double_steps = 40;
constexpr double refit_growth = 1.4;

// Each of the first trials is the best of a few random points. A point loses 1 for each value that
// is not a power of two, and `repeat_penalty` for each that it shares with an average earlier
// trial.
constexpr size_t first_guesses = 8;
constexpr size_t draws_for_a_guess = 16;
constexpr double repeat_penalty = 0.5;

// Hardware favours powers of two. Each other value is expected to cost this many standard
// deviations up to trial `fading_trial`, and it halves a candidate's expected improvement at trial
// `halving_trial`. Both effects shrink as the data grow, since not every parameter is a size.
constexpr float early_non_power_cost = 0.5F;
constexpr float fading_trial = 40;
constexpr float halving_trial = 15;

// A power below 1 spreads the best ranks apart, so that the model attends to the good region.
constexpr double rank_power = 0.6;

// A pending point counts as a failure here, so that neither can lead.
double cost_of(const History::Entry& entry) {
  return entry.cost.value_or(INFINITY);
}

float expected_improvement(float gain, float deviation) {
  constexpr float root_two = std::numbers::sqrt2_v<float>;
  const float z = gain / deviation;
  const float density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi_v<float> / root_two;
  return gain * std::erfc(-z / root_two) / 2 + deviation * density;
}

float non_power_cost(const History& history) {
  return early_non_power_cost *
         std::min(1.0F, fading_trial / static_cast<float>(history.results()));
}

// Returns how many values the point has in common with one of the latest trials, on average.
double shared_values(const Point& point, const History& history) {
  const size_t count = std::min(history.size(), 2 * first_guesses);
  double shared = 0;
  for (size_t i = history.size() - count; i < history.size(); ++i) {
    shared += std::inner_product(point.begin(), point.end(), history[i].point.begin(), 0,
                                 std::plus(), std::equal_to());
  }
  return shared / static_cast<double>(std::max<size_t>(count, 1));
}

}  // namespace

Advisor::Advisor(Space& space, const History& history, Random& random,
                 std::function<std::optional<Point>()> draw)
    : space_(space),
      history_(history),
      random_(random),
      draw_(std::move(draw)),
      features_(space.parameters()),
      model_(features_.usual_weights(), most_modelled, most_candidates) {}

// Returns a score for each modelled result, with a mean of 0 and a variance of 1. Only the order of
// the costs counts, so neither their unit, nor their sign, nor a very slow trial can mislead the
// model. Failures share the last rank.
Targets Advisor::rank_scores() const {
  std::vector<double> costs;
  for (const size_t number : modelled_) {
    if (const std::optional<double>& cost = history_[number].cost) costs.push_back(*cost);
  }
  std::ranges::sort(costs);
  const auto score_of = [&](double cost) {
    const auto rank = std::ranges::lower_bound(costs, cost) - costs.begin();
    return std::pow(static_cast<double>(rank) + 0.5, rank_power);
  };
  std::vector<double> scores(costs.size());
  std::ranges::transform(costs, scores.begin(), score_of);
  const auto count = static_cast<double>(scores.size());
  const double mean = std::reduce(scores.begin(), scores.end()) / count;
  for (double& score : scores) score -= mean;
  const double deviation = std::max(
      std::sqrt(std::inner_product(scores.begin(), scores.end(), scores.begin(), 0.0) / count),
      1e-6);
  Targets targets(modelled_.size());
  for (size_t i = 0; i < modelled_.size(); ++i) {
    if (const std::optional<double>& cost = history_[modelled_[i]].cost)
      targets[i] = static_cast<float>((score_of(*cost) - mean) / deviation);
  }
  return targets;
}

// The model learns what the preference for powers of two leaves unexplained.
Targets Advisor::without_prior(Targets scores) const {
  for (size_t i = 0; i < scores.size(); ++i) {
    if (std::optional<float>& score = scores[i])
      *score -=
          non_power_cost(history_) * features_.non_powers_of_two(history_[modelled_[i]].point);
  }
  return scores;
}

// A neighbour differs in one parameter. All nearby values are tried, and ever fewer of the distant
// ones. Some neighbours differ in two parameters, to get past constraints that tie those together.
void Advisor::add_neighbours(const Point& point, std::vector<Point>& points) {
  const auto count = [&](size_t parameter) {
    return std::ssize(space_.parameters()[parameter].values);
  };
  const auto add = [&](const Point& neighbour) {
    if (space_.has(neighbour)) points.push_back(neighbour);
  };
  for (size_t parameter = 0; parameter < point.size(); ++parameter) {
    Point neighbour = point;
    for (int64_t step = 1; step < count(parameter); step += 1 + step / 8 * (step / 2)) {
      for (const int64_t value : {point[parameter] - step, point[parameter] + step}) {
        neighbour[parameter] = static_cast<uint32_t>(value);
        if (value >= 0 && value < count(parameter)) add(neighbour);
      }
    }
  }
  for (size_t i = 0; i < double_steps; ++i) {
    Point neighbour = point;
    for (const size_t parameter : {random_() % point.size(), random_() % point.size()})
      neighbour[parameter] = static_cast<uint32_t>(random_() % count(parameter));
    add(neighbour);
  }
}

void Advisor::add_to_pool(const std::vector<Point>& points) {
  std::vector<Features> added;
  for (const Point& point : points) {
    if (pool_.size() == most_candidates || history_.contains(point) ||
        !pooled_.insert(point).second)
      continue;
    pool_.push_back({point, features_.non_powers_of_two(point)});
    added.push_back(features_.of(point));
  }
  if (!added.empty()) model_.add_candidates(added);
}

// Puts the results first, from the best on, and then the newest pending points. Too many results
// are thinned to the best and a sample of the rest.
void Advisor::choose_modelled(std::span<const size_t> changes) {
  std::set<size_t> numbers(modelled_.begin(), modelled_.end());
  numbers.insert(changes.begin(), changes.end());
  modelled_.clear();
  std::vector<size_t> pending;
  for (const size_t number : numbers)
    (history_[number].cost ? modelled_ : pending).push_back(number);
  std::ranges::stable_sort(modelled_, {}, [&](size_t number) { return history_[number].cost; });
  if (modelled_.size() > most_fitted_results) {
    std::shuffle(modelled_.begin() + most_fitted_results / 2, modelled_.end(), random_);
    modelled_.resize(most_fitted_results);
  }
  std::copy_n(pending.rbegin(), std::min(pending.size(), most_fitted_pending),
              std::back_inserter(modelled_));
}

void Advisor::refit(std::span<const size_t> changes) {
  choose_modelled(changes);
  std::vector<Features> observations;
  for (const size_t number : modelled_)
    observations.push_back(features_.of(history_[number].point));
  model_.fit(observations, without_prior(rank_scores()));
  refit_at_ = static_cast<size_t>(refit_growth * static_cast<double>(history_.results())) + 1;

  std::vector<Point> points;
  for (size_t i = 0; i < random_candidates; ++i) {
    std::optional<Point> point = draw_();
    if (!point) break;
    points.push_back(*std::move(point));
  }
  pool_.clear();
  pooled_.clear();
  add_to_pool(points);
  random_in_pool_ = pool_.size();
  renew_neighbours();
}

// Replaces the neighbours in the pool with those of the present leaders.
void Advisor::renew_neighbours() {
  for (; pool_.size() > random_in_pool_; pool_.pop_back()) pooled_.erase(pool_.back().point);
  model_.keep_candidates(pool_.size());
  std::vector<size_t> best = modelled_;
  std::ranges::stable_sort(best, {}, [&](size_t number) { return cost_of(history_[number]); });
  best.resize(std::min(leaders, best.size()));
  std::vector<Point> points;
  for (const size_t number : best) add_neighbours(history_[number].point, points);
  add_to_pool(points);
}

void Advisor::update(std::span<const size_t> changes) {
  for (const size_t number : std::set(changes.begin(), changes.end())) {
    const History::Entry& entry = history_[number];
    if (std::ranges::count(modelled_, number) == 0) {
      modelled_.push_back(number);
      model_.add_observation(features_.of(entry.point));
    }
    const auto is_as_good = [&](size_t other) {
      return other != number && cost_of(history_[other]) <= cost_of(entry);
    };
    if (cost_of(entry) == INFINITY ||
        std::cmp_greater_equal(std::ranges::count_if(modelled_, is_as_good), leaders))
      continue;
    std::vector<Point> points;
    add_neighbours(entry.point, points);
    if (pool_.size() + points.size() > most_candidates) {
      renew_neighbours();
    } else {
      add_to_pool(points);
    }
  }
}

std::optional<Point> Advisor::first_guess() {
  std::optional<Point> best;
  double least = INFINITY;
  for (size_t i = 0; i < draws_for_a_guess; ++i) {
    std::optional<Point> point = draw_();
    if (!point) break;
    const double penalty =
        features_.non_powers_of_two(*point) + repeat_penalty * shared_values(*point, history_);
    if (penalty >= least || history_.contains(*point)) continue;
    least = penalty;
    best = std::move(point);
  }
  return best;
}

std::optional<Point> Advisor::best_candidate() const {
  const Targets scores = rank_scores();
  float least = INFINITY;
  for (const std::optional<float>& score : scores) least = std::min(least, score.value_or(least));
  const std::vector<Prediction> predictions = model_.predict(without_prior(scores));
  const float halvings = halving_trial / static_cast<float>(history_.results());
  const Point* best = nullptr;
  float most = -INFINITY;
  for (size_t i = 0; i < pool_.size(); ++i) {
    const auto& [point, non_powers] = pool_[i];
    const float mean = predictions[i].mean + non_power_cost(history_) * non_powers;
    const float merit = expected_improvement(least - mean, predictions[i].deviation) *
                        std::exp2(-halvings * non_powers);
    if (!(merit > most) || history_.contains(point)) continue;
    most = merit;
    best = &point;
  }
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

std::optional<Point> Advisor::advise() {
  if (history_.results() < first_guesses) return first_guess();
  if (!history_.has_success()) return std::nullopt;
  const auto changes = std::span(history_.changes()).subspan(changes_read_);
  changes_read_ += changes.size();
  if (history_.results() >= refit_at_ || modelled_.size() + changes.size() > most_modelled) {
    refit(changes);
  } else {
    update(changes);
  }
  return best_candidate();
}

}  // namespace accelkit::tune
