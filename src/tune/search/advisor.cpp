#include "tune/search/advisor.h"
#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace accelkit::tune {
namespace {

// These bound the time that a trial waits for advice to about a millisecond.
constexpr size_t random_candidates = 2000;
constexpr size_t most_candidates = 5000;
constexpr size_t most_modelled = 300;

constexpr size_t leaders = 5;  // The neighbours of this many best configurations are candidates.
constexpr size_t double_steps = 40;
constexpr double refit_growth = 1.4;

// Until there are data, the only prior is that hardware favours powers of two. Each of the first
// trials is the one of a few random points that has the most such values. Later, each other value
// halves a candidate's expected improvement at trial `halving_trial`, and counts for less as the
// data grow.
constexpr size_t first_guesses = 10;
constexpr size_t draws_for_a_guess = 8;
constexpr float halving_trial = 20;

double cost_of(const Observation& observation) {
  return observation.cost.value_or(INFINITY);
}

std::vector<size_t> best_first(const std::vector<Observation>& history) {
  std::vector<size_t> order(history.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return cost_of(history[i]); });
  return order;
}

// Times and rates vary by factors, so costs of one sign are replaced by their logarithms.
void take_logarithms(std::vector<double>& costs) {
  const auto is_negative = [](double cost) { return cost < 0 || cost == INFINITY; };
  if (std::ranges::min(costs) <= 0 && !std::ranges::all_of(costs, is_negative)) return;
  for (double& cost : costs) cost = cost > 0 ? std::log(cost) : -std::log(-cost);
}

}  // namespace

Advisor::Advisor(Space& space, Random& random, std::function<std::optional<Point>()> draw,
                 size_t budget)
    : space_(space),
      random_(random),
      draw_(std::move(draw)),
      features_(space.parameters()),
      most_observations_(std::min(budget, most_modelled)),
      model_(features_.dimensions(), most_observations_, most_candidates) {}

// Returns the normalised costs for the model. How bad a bad configuration is says nothing about
// where the best lies, so costs above the median, and failures, are capped at the median.
std::vector<float> Advisor::targets(const std::vector<Observation>& history) const {
  std::vector<double> costs;
  for (const size_t index : modelled_) costs.push_back(cost_of(history[index]));
  take_logarithms(costs);
  std::vector<double> finite = costs;
  std::erase(finite, INFINITY);
  const double least = std::ranges::min(finite);
  const double middle = upper_median(std::move(finite));
  const double cap = middle > least ? middle : least + 1;
  for (double& cost : costs) cost = std::min(cost, cap);
  const auto count = static_cast<double>(costs.size());
  const double mean = std::reduce(costs.begin(), costs.end()) / count;
  for (double& cost : costs) cost -= mean;
  const double deviation =
      std::sqrt(std::inner_product(costs.begin(), costs.end(), costs.begin(), 0.0) / count);
  std::vector<float> result;
  for (const double cost : costs)
    result.push_back(static_cast<float>(cost / std::max(deviation, 1e-9)));
  return result;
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

void Advisor::add_to_pool(const std::vector<Point>& points, const std::set<Point>& taken) {
  std::vector<Features> added;
  for (const Point& point : points) {
    if (pool_.size() == most_candidates || taken.contains(point) || !pooled_.insert(point).second)
      continue;
    pool_.push_back(point);
    added.push_back(features_.of(point));
  }
  if (!added.empty()) model_.add_candidates(added);
}

// A long history is thinned to its best and a sample of the rest.
void Advisor::refit(const std::vector<Observation>& history, const std::set<Point>& taken) {
  modelled_ = best_first(history);
  if (modelled_.size() >= most_observations_) {
    std::shuffle(modelled_.begin() + most_observations_ / 3, modelled_.end(), random_);
    modelled_.resize(most_observations_ * 2 / 3);
  }
  std::vector<Features> observations;
  for (const size_t index : modelled_) observations.push_back(features_.of(history[index].point));
  model_.fit(observations, targets(history));
  seen_ = history.size();
  refit_at_ = seen_ +
              std::min(most_observations_ - modelled_.size(),
                       static_cast<size_t>((refit_growth - 1) * seen_)) +
              1;

  std::vector<Point> points;
  for (size_t i = 0; i < std::min(leaders, modelled_.size()); ++i)
    add_neighbours(history[modelled_[i]].point, points);
  for (size_t i = 0; i < random_candidates; ++i) {
    std::optional<Point> point = draw_();
    if (!point) break;
    points.push_back(*std::move(point));
  }
  pool_.clear();
  pooled_.clear();
  add_to_pool(points, taken);
}

std::optional<Point> Advisor::first_guess(const std::set<Point>& taken) {
  std::optional<Point> best;
  for (size_t i = 0; i < draws_for_a_guess; ++i) {
    std::optional<Point> point = draw_();
    if (!point) break;
    if (!taken.contains(*point) &&
        (!best || features_.non_powers_of_two(*point) < features_.non_powers_of_two(*best)))
      best = std::move(point);
  }
  return best;
}

std::optional<Point> Advisor::advise(const std::vector<Observation>& history,
                                     const std::set<Point>& taken) {
  if (history.size() < first_guesses) return first_guess(taken);
  if (std::ranges::none_of(history, [](const Observation& one) { return one.cost.has_value(); }))
    return std::nullopt;
  if (history.size() >= refit_at_) refit(history, taken);
  for (; seen_ < history.size(); ++seen_) {
    const Observation& latest = history[seen_];
    modelled_.push_back(seen_);
    model_.add_observation(features_.of(latest.point));
    const auto is_better = [&](const Observation& other) {
      return cost_of(other) < cost_of(latest);
    };
    if (!latest.cost || std::ranges::count_if(history, is_better) >= int64_t{leaders}) continue;
    std::vector<Point> points;
    add_neighbours(latest.point, points);
    add_to_pool(points, taken);
  }
  std::vector<float> improvements = model_.expected_improvements(targets(history));
  std::optional<size_t> best;
  for (size_t i = 0; i < pool_.size(); ++i) {
    improvements[i] *=
        std::exp2(-halving_trial * static_cast<float>(features_.non_powers_of_two(pool_[i])) /
                  static_cast<float>(history.size()));
    if ((!best || improvements[i] > improvements[*best]) && !taken.contains(pool_[i])) best = i;
  }
  return best ? std::optional(pool_[*best]) : std::nullopt;
}

}  // namespace accelkit::tune
