#pragma once

#include <functional>

#include "tune/constraints/diagram.h"
#include "tune/constraints/evaluator.h"

namespace accelkit::tune {

// The values that a parameter may still take.
class Domain {
 public:
  // A visitor gets a value's index in the parameter, and the number of values that it represents.
  using Visitor = std::function<void(uint32_t value, double weight)>;

  static constexpr size_t no_quota = SIZE_MAX / 2;

  Domain(Evaluator& evaluator, size_t parameter, const std::vector<Value>& values);

  [[nodiscard]] size_t size() const { return candidates_.size(); }
  [[nodiscard]] const std::vector<size_t>& dependents() const { return dependents_; }

  // Gives the parameter this value, or the whole domain's bounds. The evaluator is not updated.
  void assign(uint32_t value) { evaluator_.set_value(parameter_, values_[value]); }
  void unassign();

  // Visits the values that the constraints do not rule out, each while the evaluator is up to date
  // with it. If that would take more than about `quota` tries, it visits a random sample, and
  // returns false. `poll` is called before each evaluation.
  bool visit(size_t quota, Random& random, const std::function<void()>& poll,
             const Visitor& visitor);

  // Estimates how many values lie from the first to the last that the constraints do not rule out.
  // It returns zero only if they rule out all.
  size_t open_span(const std::function<void()>& poll);

  // The values must be among the candidates, and in the order in which visit() gives them.
  void keep_only(std::vector<uint32_t> values);

 private:
  struct Visit;

  bool may_hold(size_t first, size_t end, const std::function<void()>& poll);
  size_t bisect(size_t first, size_t end, size_t quota, double weight, Visit& visit);

  Evaluator& evaluator_;
  size_t parameter_;
  const std::vector<Value>& values_;
  std::vector<size_t> dependents_;
  // The candidates are in ascending order, unless there is text among them.
  std::vector<uint32_t> candidates_;
  Bounds bounds_;
};

}  // namespace accelkit::tune
