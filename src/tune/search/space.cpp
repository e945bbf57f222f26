#include "tune/search/space.h"

#include <algorithm>

namespace accelkit::tune {
namespace {

constexpr size_t usually_listed = 50'000;

// A sample of the valid configurations must be this large to give the model a choice.
constexpr size_t least_sample = 2000;

// A space is dense if at least one in twenty unconstrained draws is valid.
constexpr int test_draws = 1000;
constexpr int least_valid_draws = 50;

Bindings case_of(const Spec& spec, const std::vector<std::string>& cells) {
  Bindings bindings = spec.cases.bindings(cells);
  if (spec.ranks || spec.launcher.empty())
    bindings["ranks"] = std::to_string(spec.ranks.value_or(1));
  return bindings;
}

std::map<std::string, Value> values_of(const Bindings& bindings) {
  std::map<std::string, Value> values;
  for (const auto& [name, word] : bindings) values.emplace(name, parse_value(word));
  return values;
}

}  // namespace

Space::Space(const Spec& spec, const std::vector<std::string>& cells)
    : spec_(spec), case_(case_of(spec, cells)), evaluator_(spec, values_of(case_)) {
  for (const Parameter& parameter : parameters()) {
    auto& indexes = indexes_of_words_.emplace_back();
    for (uint32_t i = 0; i < parameter.words.size(); ++i) indexes.emplace(parameter.words[i], i);
  }
}

bool Space::has(const Point& point) {
  for (size_t i = 0; i < point.size(); ++i)
    evaluator_.set_value(i, parameters()[i].values[point[i]]);
  return evaluator_.holds();
}

Point Space::unconstrained_draw(Random& random) const {
  Point point;
  for (const Parameter& parameter : parameters())
    point.push_back(random() % parameter.values.size());
  return point;
}

// Where the valid configurations are common and far too many to list, unconstrained draws are
// quicker than pruning, and exactly uniform.
bool Space::is_dense() {
  double volume = 1;
  for (const Parameter& parameter : parameters())
    volume *= static_cast<double>(parameter.values.size());
  const auto too_many = static_cast<double>(4 * most_listed_);
  if (volume <= too_many) return false;
  Random random;
  int valid = 0;
  for (int i = 0; i < test_draws; ++i) valid += has(unconstrained_draw(random)) ? 1 : 0;
  return valid >= least_valid_draws && volume * valid / test_draws > too_many;
}

void Space::solve(size_t budget, const std::function<void()>& poll,
                  std::span<const Effort> efforts) {
  most_listed_ = std::max(budget, usually_listed);
  diagram_.reset();
  if (is_dense()) return;
  diagram_ =
      tune::solve(evaluator_, parameters(), std::max(least_sample, 4 * budget), efforts, poll);
}

std::optional<std::vector<Point>> Space::list() {
  if (!diagram_ || !diagram_->is_complete() || diagram_->size() > static_cast<double>(most_listed_))
    return std::nullopt;
  std::vector<Point> points = some(most_listed_);
  std::ranges::sort(points);
  return points;
}

// The diagram keeps configurations for which an expression is mistyped, so that has() reports it.
std::vector<Point> Space::some(size_t count) {
  std::vector<Point> points = diagram_ ? diagram_->first(count) : std::vector<Point>();
  std::erase_if(points, [&](const Point& point) { return !has(point); });
  return points;
}

std::optional<Point> Space::sample(Random& random) {
  if (diagram_) {
    if (diagram_->size() == 0) return std::nullopt;
    Point point = diagram_->sample(random);
    return has(point) ? std::optional(std::move(point)) : std::nullopt;
  }
  for (;;) {
    if (Point point = unconstrained_draw(random); has(point)) return point;
  }
}

Bindings Space::bindings(const Point& point) {
  has(point);
  Bindings all = case_;
  for (size_t i = 0; i < point.size(); ++i)
    all[parameters()[i].name] = parameters()[i].words[point[i]];
  for (const auto& [name, text] : spec_.derived) all[name] = text_of(evaluator_.value_of(name));
  return all;
}

std::optional<Point> Space::find(const Bindings& words) {
  Point point;
  for (size_t i = 0; i < parameters().size(); ++i) {
    const auto word = words.find(parameters()[i].name);
    if (word == words.end()) return std::nullopt;
    const auto index = indexes_of_words_[i].find(word->second);
    if (index == indexes_of_words_[i].end()) return std::nullopt;
    point.push_back(index->second);
  }
  return has(point) ? std::optional(point) : std::nullopt;
}

}  // namespace accelkit::tune
