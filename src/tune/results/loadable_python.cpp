// Writes best.py. The user's names and values stand in it only as literals, never as identifiers.
#include <fmt/core.h>
#include <simdjson.h>

#include "base/text.h"
#include "tune/results/loadable.h"

namespace accelkit::tune {
namespace {

using Texts = std::vector<std::string>;

// The four names are the arguments of triton.Config that stand apart from the kernel's own. Older
// releases lack the last two, so only those that were tuned are passed.
constexpr std::string_view functions = R"(

def _key(shape: dict[str, Any]) -> tuple[Any, ...]:
    if set(shape) != set(COLUMNS):
        raise TypeError(f"a shape has the columns {list(COLUMNS)}, not {list(shape)}")
    return tuple(shape[name] for name in COLUMNS)


def winner(**shape: Any) -> dict[str, Any] | None:
    """Returns the winner of this very shape, or None if it has none or was not tuned."""
    found = WINNERS.get(_key(shape))
    return None if found is None else dict(found)


def triton_configs() -> list[Any]:
    """Returns CONFIGURATIONS as a list for triton.autotune(configs=...)."""
    if not CONFIGURATIONS:  # Triton would take an empty list for its own default.
        raise LookupError("the tuning has no winner")
    import triton

    own = ("num_warps", "num_stages", "num_ctas", "maxnreg")
    return [
        triton.Config(
            {name: value for name, value in configuration.items() if name not in own},
            **{name: value for name, value in configuration.items() if name in own},
        )
        for configuration in CONFIGURATIONS
    ]
)";

constexpr std::string_view cover_functions = R"(

# On these shapes the rule's answer failed or is forbidden, or there was no winner.
EXCEPTIONS: dict[tuple[Any, ...], int | None] = {{{}}}


def _rule(shape: dict[str, Any]) -> int:
{}

def choose(**shape: Any) -> dict[str, Any] | None:
    """Returns the cover's configuration for any shape, or None for a case that it leaves out."""
    key = _key(shape)
    index = EXCEPTIONS[key] if key in EXCEPTIONS else _rule(shape)
    return None if index is None else dict(CONFIGURATIONS[index])
)";

// JSON's strings are also Python's. Text in another encoding is decoded as Python decodes
// arguments.
std::string python_of(const Literal& literal) {
  if (const auto* flag = std::get_if<bool>(&literal)) return *flag ? "True" : "False";
  if (const auto* whole = std::get_if<int64_t>(&literal)) return std::to_string(*whole);
  if (const auto* number = std::get_if<double>(&literal)) return fraction_text(*number);
  const auto& text = std::get<std::string>(literal);
  if (simdjson::validate_utf8(text)) return json_string(text);
  return fmt::format(R"(b{}.decode("utf-8", "surrogateescape"))", quoted_bytes(text));
}

std::string tuple_of(const Texts& items) {
  return '(' + join(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

std::string key_of(const Shapes& shapes, size_t case_index) {
  Texts items;
  for (const Value& value : shapes.of_case(case_index))
    items.push_back(python_of(literal_of(value)));
  return tuple_of(items);
}

std::string dictionary_of(const std::vector<Field>& fields, const Configuration& configuration) {
  Texts items;
  for (size_t i = 0; i < fields.size(); ++i)
    items.push_back(python_of(fields[i].name) + ": " + python_of(configuration[i]));
  return '{' + join(items, ", ") + '}';
}

std::string lines_of(const Texts& items) {
  return items.empty() ? "" : "\n    " + join(items, ",\n    ") + ",\n";
}

std::string code_of(const RuleNode& node, const Shapes& shapes, const std::string& indent) {
  if (!node.condition) return fmt::format("{}return {}\n", indent, node.configuration);
  return fmt::format(
      "{}if {}:\n{}{}", indent,
      node.condition->text(
          fmt::format("shape[{}]", python_of(shapes.columns[node.condition->column].name)),
          python_of(literal_of(node.condition->operand))),
      code_of(node.branches[0], shapes, indent + "    "),
      code_of(node.branches[1], shapes, indent));
}

std::string cover_code(const Rule& rule, const Shapes& shapes) {
  Texts exceptions;
  for (const auto& [index, configuration] : rule.exceptions) {
    exceptions.push_back(key_of(shapes, index) + ": " +
                         (configuration ? std::to_string(*configuration) : "None"));
  }
  return fmt::format(cover_functions, lines_of(exceptions), code_of(rule.tree, shapes, "    "));
}

}  // namespace

std::string as_python(const Loadable& loadable) {
  Texts columns;
  for (const ShapeColumn& column : loadable.shapes.columns)
    columns.push_back(python_of(column.name));
  Texts winners;
  for (const LoadableCase& one : loadable.cases) {
    winners.push_back(key_of(loadable.shapes, one.index) + ": " +
                      (one.winner ? dictionary_of(loadable.fields, *one.winner) : "None"));
  }
  Texts configurations;
  for (const Configuration& configuration : loadable.configurations)
    configurations.push_back(dictionary_of(loadable.shared_fields, configuration));
  return fmt::format(
      R"(# {}

from __future__ import annotations

from typing import Any

VERIFIED = {}
COLUMNS: tuple[str, ...] = {}
WINNERS: dict[tuple[Any, ...], dict[str, Any] | None] = {{{}}}

# These are {}.
CONFIGURATIONS: list[dict[str, Any]] = [{}]
{}{})",
      join(loadable.notes(), "\n# "), python_of(loadable.is_verified), tuple_of(columns),
      lines_of(winners),
      loadable.cover != nullptr ? "the configurations that cover the cases"
                                : "the distinct winners",
      lines_of(configurations), functions,
      loadable.cover != nullptr ? cover_code(loadable.cover->rule, loadable.shapes) : "");
}

}  // namespace accelkit::tune
