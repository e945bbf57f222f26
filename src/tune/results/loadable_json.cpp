#include <fmt/ranges.h>
#include <simdjson.h>

#include <cmath>

#include "base/text.h"
#include "tune/results/loadable.h"

namespace accelkit::tune {
namespace {

constexpr int format_version = 1;

using Texts = std::vector<std::string>;

// JSON holds only Unicode, so text in another encoding is given as its bytes.
std::string json_of(const Literal& literal) {
  if (const auto* flag = std::get_if<bool>(&literal)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<int64_t>(&literal)) return std::to_string(*whole);
  if (const auto* number = std::get_if<double>(&literal))
    return std::isfinite(*number) ? fraction_text(*number) : "null";
  const auto& text = std::get<std::string>(literal);
  if (simdjson::validate_utf8(text)) return json_string(text);
  return fmt::format(R"({{"bytes": [{}]}})",
                     fmt::join(std::vector<uint8_t>(text.begin(), text.end()), ", "));
}

// No name has a backslash, so one whose bytes are written as \xe9 stays apart from all others.
std::string json_name(const std::string& name) {
  return json_string(simdjson::validate_utf8(name) ? name : printable(name));
}

std::string object_of(const std::vector<Field>& fields, const Configuration& configuration) {
  Texts members;
  for (size_t i = 0; i < fields.size(); ++i)
    members.push_back(json_name(fields[i].name) + ": " + json_of(configuration[i]));
  return '{' + join(members, ", ") + '}';
}

std::string shape_of(const Shapes& shapes, size_t case_index) {
  Texts members;
  for (const ShapeColumn& column : shapes.columns)
    members.push_back(json_name(column.name) + ": " +
                      json_of(literal_of(column.values[case_index])));
  return '{' + join(members, ", ") + '}';
}

std::string array_of(const Texts& items, const std::string& indent) {
  if (items.empty()) return "[]";
  return fmt::format("[\n{0}  {1}\n{0}]", indent, join(items, ",\n  " + indent));
}

std::string tree_of(const RuleNode& node, const Shapes& shapes, const std::string& indent) {
  if (!node.condition) return fmt::format(R"({{"configuration": {}}})", node.configuration);
  constexpr std::array kinds{"at_most", "multiple_of", "equals"};
  const std::string deeper = indent + "  ";
  return fmt::format("{{\"column\": {1}, \"{2}\": {3},\n{0}\"then\": {4},\n{0}\"else\": {5}}}",
                     deeper, json_name(shapes.columns[node.condition->column].name),
                     kinds.at(static_cast<size_t>(node.condition->kind)),
                     json_of(literal_of(node.condition->operand)),
                     tree_of(node.branches[0], shapes, deeper),
                     tree_of(node.branches[1], shapes, deeper));
}

std::string cover_of(const Cover& cover, const Shapes& shapes) {
  Texts exceptions;
  for (const auto& [index, configuration] : cover.rule.exceptions) {
    exceptions.push_back(fmt::format(R"({{"shape": {}, "configuration": {}}})",
                                     shape_of(shapes, index),
                                     configuration ? std::to_string(*configuration) : "null"));
  }
  Texts losses;
  for (const CoverLoss& loss : cover.losses) {
    losses.push_back(fmt::format(
        R"({{"configurations": {}, "mean": {}, "worst": {}, "cases_left_out": {}}})",
        loss.configurations, json_of(loss.mean), json_of(loss.worst), loss.cases_left_out));
  }
  Texts cases;
  for (const CoveredCase& one : cover.cases) {
    cases.push_back(fmt::format(R"({{"shape": {}, "configuration": {}, "value": {}, "loss": {}}})",
                                shape_of(shapes, one.case_index), one.configuration,
                                json_of(one.value), json_of(one.loss)));
  }
  const std::string indent = "    ";
  return fmt::format(R"({{
    "rule": {},
    "exceptions": {},
    "loss_kind": "{}",
    "noise": {},
    "losses": {},
    "cases": {}
  }})",
                     tree_of(cover.rule.tree, shapes, indent), array_of(exceptions, indent),
                     cover.has_ratios ? "relative" : "difference", json_of(cover.noise),
                     array_of(losses, indent), array_of(cases, indent));
}

}  // namespace

std::string as_json(const Loadable& loadable, const Measure& measure) {
  Texts cases;
  for (const LoadableCase& one : loadable.cases) {
    cases.push_back(fmt::format(R"({{"shape": {}, "winner": {}, "value": {}, "verified": {}}})",
                                shape_of(loadable.shapes, one.index),
                                one.winner ? object_of(loadable.fields, *one.winner) : "null",
                                one.winner ? json_of(one.value) : "null", one.is_verified));
  }
  Texts configurations;
  for (const Configuration& configuration : loadable.configurations)
    configurations.push_back(object_of(loadable.shared_fields, configuration));
  return fmt::format(
      R"({{
  "accelkit_best": {},
  "verified": {},
  "maximize": {},
  "cases": {},
  "configurations": {},
  "cover": {}
}}
)",
      format_version, loadable.is_verified, measure.maximize, array_of(cases, "  "),
      array_of(configurations, "  "),
      loadable.cover != nullptr ? cover_of(*loadable.cover, loadable.shapes) : "null");
}

}  // namespace accelkit::tune
