#include "tune/space.h"

#include <algorithm>

#include "base/error.h"

namespace accelkit::tune {
namespace {

// About a third of a second.
constexpr int64_t most_tries = 3'000'000;
constexpr size_t most_tries_for_a_value = 256;

}  // namespace

Space::Space(const Spec& spec, const std::vector<std::string>& cells)
    : spec_(spec), steps_(spec.parameters.size() + 1) {
  std::vector<size_t> levels;
  const auto add_slot = [&](const std::string& name, Value value, size_t level) {
    names_.push_back(name);
    slots_.push_back(std::move(value));
    levels.push_back(level);
  };
  const auto add_step = [&](const std::string& text, std::optional<size_t> slot) {
    size_t level = 0;
    Expression expression = compile(text, [&](const std::string& name) {
      const size_t used = std::ranges::find(names_, name) - names_.begin();
      if (used == names_.size()) throw Error("{} has no value yet", name);
      level = std::max(level, levels[used]);
      return used;
    });
    steps_[level].push_back({text, std::move(expression), slot});
    return level;
  };
  for (const Parameter& parameter : spec.parameters) add_slot(parameter.name, 0, names_.size() + 1);
  for (size_t i = 0; i < cells.size(); ++i) {
    add_slot(name_of_title(spec.cases.titles[i]), parse_value(cells[i]), 0);
    case_[names_.back()] = cells[i];
  }
  if (spec.ranks || spec.launcher.empty()) add_slot("ranks", spec.ranks.value_or(1), 0);
  for (const auto& [name, text] : spec.derived) add_slot(name, 0, add_step(text, names_.size()));
  for (const std::string& text : spec.constraints) add_step(text, std::nullopt);
}

bool Space::passes(size_t level) {
  for (const Step& step : steps_[level]) {
    try {
      Value value = step.expression(slots_);
      if (!step.slot && !is_true(value)) return false;
      if (step.slot) slots_[*step.slot] = std::move(value);
    } catch (const Undefined&) {
      return false;
    } catch (const Error& error) {
      throw Error("in \"{}\", {}", step.text, error.what());
    }
  }
  return true;
}

bool Space::choose(size_t parameter, uint32_t value) {
  slots_[parameter] = parameters()[parameter].values[value];
  return passes(parameter + 1);
}

bool Space::has(const Point& point) {
  bool is_valid = passes(0);
  for (size_t i = 0; i < point.size() && is_valid; ++i) is_valid = choose(i, point[i]);
  return is_valid;
}

bool Space::extend(Point& point, std::vector<Point>& found, size_t most, int64_t& tries_left) {
  const size_t parameter = point.size();
  if (parameter == parameters().size()) {
    found.push_back(point);
    return found.size() <= most;
  }
  for (uint32_t value = 0; value < parameters()[parameter].values.size(); ++value) {
    if (--tries_left < 0) return false;
    if (!choose(parameter, value)) continue;
    point.push_back(value);
    if (!extend(point, found, most, tries_left)) return false;
    point.pop_back();
  }
  return true;
}

std::optional<std::vector<Point>> Space::list(size_t most) {
  std::vector<Point> found;
  Point point;
  int64_t tries_left = most_tries;
  if (passes(0) && !extend(point, found, most, tries_left)) return std::nullopt;
  return found;
}

// Each value is drawn again until it fits those before it, which finds points even where only one
// in a billion is valid.
std::optional<Point> Space::sample(Random& random) {
  if (!passes(0)) return std::nullopt;
  Point point;
  size_t failures = 0;
  for (int64_t tries = 0; point.size() < parameters().size(); ++tries) {
    if (tries == most_tries) return std::nullopt;
    const size_t count = parameters()[point.size()].values.size();
    const auto value = static_cast<uint32_t>(random() % count);
    if (choose(point.size(), value)) {
      point.push_back(value);
      failures = 0;
    } else if (++failures >= std::min(2 * count, most_tries_for_a_value)) {
      point.clear();
      failures = 0;
    }
  }
  return point;
}

Bindings Space::bindings(const Point& point) {
  has(point);
  Bindings all = case_;
  for (size_t i = 0; i < point.size(); ++i) all[names_[i]] = parameters()[i].words[point[i]];
  for (size_t i = point.size(); i < names_.size(); ++i) all.emplace(names_[i], text_of(slots_[i]));
  return all;
}

std::optional<Point> Space::find(const Bindings& words) {
  Point point;
  for (const Parameter& parameter : parameters()) {
    const auto word = words.find(parameter.name);
    if (word == words.end()) return std::nullopt;
    point.push_back(std::ranges::find(parameter.words, word->second) - parameter.words.begin());
    if (point.back() == parameter.words.size()) return std::nullopt;
  }
  return has(point) ? std::optional(point) : std::nullopt;
}

}  // namespace accelkit::tune
