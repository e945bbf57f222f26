#pragma once

#include <optional>
#include <unordered_map>

#include "tune/constraints/solver.h"

namespace accelkit::tune {

// The configurations that one case allows. One for which a constraint or a derived value is
// undefined is not among them. Any method throws Error if it meets an expression that has text
// where a number must be. The spec must outlive the space.
class Space {
 public:
  Space(const Spec& spec, const std::vector<std::string>& cells);

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return spec_.parameters; }
  bool has(const Point& point);

  // Finds the valid configurations, or many more than a search of this budget needs. It must be
  // called before the next three methods. `poll` is called many times a second, and may throw.
  void solve(
      size_t budget, const std::function<void()>& poll = [] {},
      std::span<const Effort> efforts = usual_efforts());

  // Returns all configurations in ascending order, if they are proven to be all and are few enough
  // to list. They are few enough if they fit the budget.
  std::optional<std::vector<Point>> list();

  // Draws a configuration, uniformly or nearly so. Returns nothing if none is known.
  std::optional<Point> sample(Random& random);

  // Returns up to `count` different configurations of those that are known.
  std::vector<Point> some(size_t count);

  // Returns the case's cells, the parameters' values and the derived values. The point must be in
  // the space.
  Bindings bindings(const Point& point);

  // These describe a derived value of the point that has() last accepted.
  [[nodiscard]] const Value& value_of(const std::string& name) const {
    return evaluator_.value_of(name);
  }
  [[nodiscard]] bool is_boolean(const std::string& name) const {
    return evaluator_.is_boolean(name);
  }

  // Returns the point that has these values, or nothing if the space has no such point.
  std::optional<Point> find(const Bindings& words);

 private:
  Point unconstrained_draw(Random& random) const;
  bool is_dense();

  const Spec& spec_;
  Bindings case_;
  Evaluator evaluator_;
  size_t most_listed_ = 0;
  // There is no diagram if the space is dense enough for unconstrained draws.
  std::optional<Diagram> diagram_;
  std::vector<std::unordered_map<std::string_view, uint32_t>> indexes_of_words_;
};

}  // namespace accelkit::tune
