#include "tune/constraints/formula.h"

#include <utility>

#include "base/error.h"

namespace accelkit::tune {
namespace {

// No expression can have this name.
constexpr const char* result_name = "=";

Evaluator evaluator_of(const std::string& text, const std::string& variable, Values constants) {
  constants.erase(variable);
  return {Spec{.parameters = {{variable}}, .derived = {{result_name, text}}}, constants};
}

}  // namespace

Formula::Formula(const std::string& text, const std::string& variable, Values constants)
    : text_(text), evaluator_(evaluator_of(text, variable, std::move(constants))) {}

const Value& Formula::at(const Value& variable) {
  evaluator_.set_value(0, variable);
  if (!evaluator_.holds()) throw Error("\"{}\" is undefined, as a division by zero is", text_);
  return evaluator_.value_of(result_name);
}

Value evaluate(const std::string& text, const Values& values) {
  return Formula(text, "", values).at(0);
}

}  // namespace accelkit::tune
