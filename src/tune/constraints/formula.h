#pragma once

#include "tune/constraints/evaluator.h"

namespace accelkit::tune {

using Values = std::map<std::string, Value>;

// One expression, to be computed for many values of one of its names. Both methods throw Error.
class Formula {
 public:
  Formula(const std::string& text, const std::string& variable, Values constants);

  const Value& at(const Value& variable);

 private:
  std::string text_;
  Evaluator evaluator_;
};

// Throws Error.
Value evaluate(const std::string& text, const Values& values);

}  // namespace accelkit::tune
