#include "tune/spec/t1_file.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/number_text.h"
#include "base/text.h"
#include "tune/search/space.h"
#include "tune/spec/python_list.h"
#include "tune/spec/t1_kernel.h"

namespace accelkit::tune {
namespace {

Parameter read_parameter(const JsonField& table) {
  Parameter parameter{table.at("Name").word()};
  const JsonField values = table.at("Values");
  const std::string text = values.word();
  try {
    for (Value& value : evaluate_list(text)) {
      const auto* real = std::get_if<double>(&value);
      parameter.words.push_back(real != nullptr ? exact_text(*real) : text_of(value));
      parameter.values.push_back(std::move(value));
    }
  } catch (const Error& error) {
    throw values.error(error.what());
  }
  if (parameter.values.empty()) throw values.error("the list is empty");
  return parameter;
}

// Returns the word of the parameter's Default, if it has one among its values.
std::optional<std::string> default_of(const JsonField& table, const Parameter& parameter) {
  const std::vector<JsonField> given = table.list_at("Default");
  if (parameter.words.size() == 1) return parameter.words[0];
  if (given.size() != 1) return std::nullopt;
  const std::string word = given[0].word();
  const Value value = word == "true" ? Value(1) : word == "false" ? Value(0) : parse_value(word);
  for (size_t i = 0; i < parameter.words.size(); ++i) {
    if (parameter.words[i] == word || is_true(find_operation("==")(parameter.values[i], value)))
      return parameter.words[i];
  }
  return std::nullopt;
}

std::string read_condition(const JsonField& table, const Spec& spec) {
  const JsonField condition = table.at("Expression");
  std::string text = condition.word();
  try {
    for (const std::string& name : names_in_expression(text)) {
      if (std::ranges::count(spec.parameters, name, &Parameter::name) == 0)
        throw Error("{} is no parameter", name);
    }
  } catch (const Error& error) {
    throw condition.error(error.what());
  }
  return text;
}

std::optional<Point> early_configuration(Space& space) {
  if (Point first(space.parameters().size()); space.has(first)) return first;
  space.solve(1);
  if (const std::optional<std::vector<Point>> all = space.list(); all && !all->empty())
    return all->front();
  Random random;
  return space.sample(random);
}

// A T1 file need not say what the right result is, and then one configuration must be trusted.
void set_default(Spec& spec, const Bindings& given) {
  Space space(spec, {});
  if (given.size() == spec.parameters.size() && space.find(given)) {
    spec.defaults = given;
    return;
  }
  if (std::ranges::all_of(spec.kernel.value().arguments,
                          [](const Argument& one) { return !one.is_verified() || one.expected; }))
    return;
  const std::optional<Point> point = early_configuration(space);
  if (!point) throw Error("no configuration was found that meets the Conditions");
  std::vector<std::string> shown;
  for (size_t i = 0; i < point->size(); ++i) {
    const Parameter& parameter = spec.parameters[i];
    spec.defaults[parameter.name] = parameter.words[(*point)[i]];
    shown.push_back(parameter.name + '=' + spec.defaults[parameter.name]);
  }
  spec.cases.warnings.push_back(
      fmt::format("the file has no valid Default and no ReferenceArguments, so results are only "
                  "compared with those of {}",
                  join(shown, " ")));
}

void read_budget(const JsonField& table, Spec& spec) {
  const std::string type = table.at("Type").word();
  const JsonField field = table.at("BudgetValue");
  const Value value = parse_value(field.word());
  const double amount = std::holds_alternative<std::string>(value) ? 0 : number_of(value);
  if (amount <= 0 || amount > 1e9)
    throw field.error("it must be a number above 0, and at most 1e9");
  if (type == "ConfigurationCount") {
    spec.budget = static_cast<size_t>(std::ceil(amount));
  } else if (type == "TuningDuration") {
    spec.time_limit = std::chrono::nanoseconds(std::llround(amount * 1e9));
  } else {
    spec.cases.warnings.push_back(
        fmt::format("a Budget of the type {} is ignored; give --budget", type));
  }
}

}  // namespace

void read_t1(const std::string& text, Spec& spec) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (const simdjson::error_code error = parser.parse(text).get(root))
    throw Error("not JSON in UTF-8: {}", simdjson::error_message(error));
  const JsonField file(root, "");
  const JsonField space = file.at("ConfigurationSpace");
  Bindings defaults;
  for (const JsonField& table : space.at("TuningParameters").list()) {
    const Parameter& parameter = spec.parameters.emplace_back(read_parameter(table));
    if (const auto word = default_of(table, parameter)) defaults[parameter.name] = *word;
  }
  for (const JsonField& table : space.list_at("Conditions"))
    spec.constraints.push_back(read_condition(table, spec));
  read_t1_kernel(file.at("KernelSpecification"), spec);
  for (const JsonField& table : file.list_at("Budget")) read_budget(table, spec);
  set_default(spec, defaults);
}

}  // namespace accelkit::tune
