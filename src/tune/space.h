#pragma once

#include <optional>
#include <random>

#include "tune/expression.h"
#include "tune/spec.h"

namespace accelkit::tune {

// A configuration: for each parameter, which of its values.
using Point = std::vector<uint32_t>;
using Random = std::mt19937_64;

// The configurations that one case allows. One for which a constraint or a derived value is
// undefined is not among them. The spec must outlive it.
class Space {
 public:
  Space(const Spec& spec, const std::vector<std::string>& cells);

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return spec_.parameters; }
  bool has(const Point& point);

  // Nothing if there are more than `most`, or if finding them would take long.
  std::optional<std::vector<Point>> list(size_t most);

  // Nothing if many tries find none.
  std::optional<Point> sample(Random& random);

  // The case's cells, and the parameters' and derived values. The point must be in the space.
  Bindings bindings(const Point& point);

  // Nothing if a value is not the parameter's, or the point is not in the space.
  std::optional<Point> find(const Bindings& words);

 private:
  struct Step {
    std::string text;
    Expression expression;
    std::optional<size_t> slot;  // of a derived value; else it is a constraint
  };

  bool passes(size_t level);
  bool choose(size_t parameter, uint32_t value);
  bool extend(Point& point, std::vector<Point>& found, size_t most, int64_t& tries_left);

  const Spec& spec_;
  Bindings case_;
  std::vector<std::string> names_;  // of the slots: the parameters come first
  std::vector<Value> slots_;
  // By how many parameters they need, so that a branch is left as soon as it fails.
  std::vector<std::vector<Step>> steps_;
};

}  // namespace accelkit::tune
