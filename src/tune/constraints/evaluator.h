#pragma once

#include <map>

#include "tune/constraints/expression.h"
#include "tune/spec/spec.h"

namespace accelkit::tune {

// Evaluates a spec's derived values and constraints, also while some parameters are known only by
// their bounds. The first nodes are the parameters, in the spec's order.
class Evaluator {
 public:
  // `constants` has the case's values by name. Throws Error for an expression that cannot be
  // parsed, or that uses an unknown name.
  Evaluator(const Spec& spec, const std::map<std::string, Value>& constants);

  void set_value(size_t parameter, const Value& value);
  void set_bounds(size_t parameter, const Bounds& bounds);

  // Recomputes these nodes, which must be in order. It returns false, and may stop early, if no
  // choice within the bounds meets the constraints.
  bool may_hold(std::span<const size_t> nodes);

  // Recomputes all of these nodes, which must be in order.
  void update(std::span<const size_t> nodes);

  // Returns whether the constraints hold, once every parameter has a value. Throws Error if none is
  // false and one has text where a number must be.
  bool holds();

  // Returns the value of a constant or of a derived value, after holds() has returned true.
  [[nodiscard]] const Value& value_of(const std::string& name) const;

  // Returns whether Python would give True or False where this value is 1 or 0.
  [[nodiscard]] bool is_boolean(const std::string& name) const;

  [[nodiscard]] const std::vector<size_t>& all_nodes() const { return all_nodes_; }

  // Returns the parameter's own node and the nodes that depend on it, in order.
  std::vector<size_t> dependents(size_t parameter);

  // Returns whether the node is a whole constraint or a whole derived value.
  [[nodiscard]] bool is_root(size_t node) const { return demands_[node] != Demand::none; }

  // Describes what is left of the constraints, given the nodes that depend on the parameters with
  // values. Two partial configurations with the same description have the same valid completions.
  void describe_rest(std::span<const size_t> nodes, std::string& description);

  // Counts operations, as a measure of time that is the same on every machine.
  [[nodiscard]] int64_t work() const { return work_; }

 private:
  enum class Demand : uint8_t { none, defined, truth };

  struct Result {
    enum class State : uint8_t { bounded, known, undefined, mistyped };

    State state = State::bounded;
    Value value = 0;  // In the state `mistyped`, this is the error's message.
    Bounds bounds = {};

    [[nodiscard]] bool has_failed() const { return state > State::known; }
  };

  size_t add_root(const std::string& text, Demand demand);
  [[nodiscard]] Bounds bounds_at(size_t node) const;
  [[nodiscard]] Value compute(const Node& node) const;
  [[nodiscard]] Bounds bound(const Node& node) const;
  void choose(const Node& node, Result& result) const;
  void evaluate(size_t index);
  [[nodiscard]] bool is_violated(size_t index) const;
  [[nodiscard]] std::optional<int64_t> fold_known_terms(const Node& node) const;
  void describe_node(size_t index, std::string& description);

  std::vector<Node> nodes_;
  std::vector<Result> results_;
  std::vector<Demand> demands_;
  std::vector<size_t> all_nodes_;
  std::map<std::string, size_t> named_nodes_;
  std::vector<std::pair<size_t, std::string>> root_texts_;
  // For each node, the number of the last description that needed it.
  std::vector<int64_t> needed_by_;
  int64_t descriptions_ = 0;
  int64_t work_ = 0;
};

}  // namespace accelkit::tune
