#include "tune/results/loadable.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/units.h"
#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

Literal literal_of(const Parameter& parameter, size_t index) {
  return parameter.is_boolean(index) ? Literal(is_true(parameter.values[index]))
                                     : tune::literal_of(parameter.values[index]);
}

std::vector<Field> fields_of(const Spec& spec) {
  std::vector<Field> fields;
  for (const Parameter& parameter : spec.parameters) {
    Field& field = fields.emplace_back(Field{parameter.name});
    for (size_t i = 0; i < parameter.values.size(); ++i)
      field.values.push_back(literal_of(parameter, i));
  }
  const std::vector<std::string> columns = spec.cases.used_names();
  std::set<std::string> of_the_case(columns.begin(), columns.end());
  for (const auto& [name, text] : spec.derived) {
    const bool depends =
        std::ranges::any_of(names_in_expression(text),
                            [&](const std::string& used) { return of_the_case.contains(used); });
    if (depends) of_the_case.insert(name);
    fields.push_back({.name = name, .depends_on_case = depends});
  }
  return fields;
}

// The case must allow the point. Its derived values are also noted in their fields.
Configuration configuration_of(const Spec& spec, size_t case_index, const Point& point,
                               std::vector<Field>& fields) {
  Configuration configuration;
  for (size_t i = 0; i < point.size(); ++i) configuration.push_back(fields[i].values[point[i]]);
  if (spec.derived.empty()) return configuration;
  Space space(spec, spec.cases.rows[case_index]);
  space.has(point);
  for (Field& field : std::span(fields).subspan(point.size())) {
    const Value& value = space.value_of(field.name);
    field.values.push_back(space.is_boolean(field.name) ? Literal(is_true(value))
                                                        : tune::literal_of(value));
    configuration.push_back(field.values.back());
  }
  return configuration;
}

Configuration shared_part(const Configuration& whole, const std::vector<Field>& fields) {
  Configuration part;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (!fields[i].depends_on_case) part.push_back(whole[i]);
  }
  return part;
}

void add_cases(const Spec& spec, const Result& result, Loadable& loadable) {
  for (const size_t index : loadable.shapes.distinct) {
    LoadableCase& one = loadable.cases.emplace_back(LoadableCase{index});
    if (index >= result.cases.size()) continue;
    const std::optional<Winner>& winner = result.cases[index].winner;
    if (!winner ||
        (result.cover && std::ranges::binary_search(result.cover->failed_winners, index)))
      continue;
    one = {index, configuration_of(spec, index, winner->point, loadable.fields),
           winner->value.value, winner->is_verified};
  }
}

void add_distinct_winners(Loadable& loadable) {
  std::set<Configuration> seen;
  for (const LoadableCase& one : loadable.cases) {
    if (!one.winner) continue;
    const auto [configuration, is_new] = seen.insert(shared_part(*one.winner, loadable.fields));
    if (is_new) loadable.configurations.push_back(*configuration);
  }
}

void add_cover(const Spec& spec, const Cover& cover, Loadable& loadable) {
  loadable.cover = &cover;
  for (size_t i = 0; i < cover.configurations.size(); ++i) {
    const size_t served =
        std::ranges::find(cover.cases, i, &CoveredCase::configuration)->case_index;
    loadable.configurations.push_back(shared_part(
        configuration_of(spec, served, cover.configurations[i], loadable.fields), loadable.fields));
  }
}

Loadable loadable_of(const Spec& spec, const Result& result) {
  Loadable loadable{.name = spec.own_files.empty()
                                ? "runtime"
                                : std::filesystem::path(spec.own_files[0]).stem().native(),
                    .shapes = shapes_of(spec.cases),
                    .fields = fields_of(spec)};
  add_cases(spec, result, loadable);
  for (const LoadableCase& one : loadable.cases)
    loadable.cases_without_winner += one.winner ? 0 : 1;
  if (result.cover && !result.cover->configurations.empty()) {
    add_cover(spec, *result.cover, loadable);
  } else {
    add_distinct_winners(loadable);
  }
  std::ranges::copy_if(loadable.fields, std::back_inserter(loadable.shared_fields),
                       [](const Field& field) { return !field.depends_on_case; });
  loadable.is_verified = !loadable.configurations.empty() &&
                         std::ranges::all_of(loadable.cases, [](const LoadableCase& one) {
                           return !one.winner || one.is_verified;
                         });
  return loadable;
}

// A file that has not changed keeps its time, so that make rebuilds nothing that includes it.
void write_if_changed(const std::string& path, const std::string& text) {
  if (tail_of(path, text.size() + 1) != text) write_file(path, text);
}

}  // namespace

Literal literal_of(const Value& value) {
  return std::visit([](const auto& held) { return Literal(held); }, value);
}

std::vector<std::string> Loadable::notes() const {
  std::vector<std::string> lines{"accelkit tune wrote this file, and its next run replaces it."};
  if (!is_verified && !configurations.empty())
    lines.emplace_back("UNVERIFIED: nothing has checked that these winners give right results.");
  if (cases_without_winner > 0)
    lines.push_back(counted(cases_without_winner, "case has", "cases have") + " no winner.");
  return lines;
}

// An octal escape ends after three digits, where a hexadecimal one would take in the next
// character. A question mark could begin a trigraph.
std::string quoted_bytes(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    if (c == '"' || c == '\\') text += '\\';
    text += c >= ' ' && c <= '~' && c != '?' ? std::string(1, c)
                                             : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return text + '"';
}

std::string fraction_text(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void save_loadable_results(const Spec& spec, const Result& result, const std::string& folder) {
  const Loadable loadable = loadable_of(spec, result);
  write_if_changed(folder + "/best.json", as_json(loadable, spec.measure));
  write_if_changed(folder + "/best.py", as_python(loadable));
  write_if_changed(folder + "/best.h", as_c_header(loadable));
}

}  // namespace accelkit::tune
