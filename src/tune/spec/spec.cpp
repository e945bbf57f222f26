#include "tune/spec/spec.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "place/launcher.h"
#include "tune/constraints/expression.h"

namespace accelkit::tune {
namespace {

using Names = std::vector<std::string>;

const Names& built_in_names() {
  static const Names names{"rank", "ranks", "device", "port", "dir", "case_dir", "build_dir"};
  return names;
}

Names own_names(const Spec& spec) {
  Names names = built_in_names();
  for (const Parameter& parameter : spec.parameters) names.push_back(parameter.name);
  for (const auto& [name, text] : spec.derived) names.push_back(name);
  return names;
}

Names names_in_runs(const Spec& spec) {
  Names words = spec.command;
  append(words, spec.launcher);
  append(words, spec.inputs);
  for (const auto& [name, value] : spec.env) words.push_back(value);
  return placeholders_in(words);
}

void refuse(const Command& command, const char* key, const Names& names) {
  for (const std::string& name : placeholders_in(command)) {
    if (std::ranges::count(names, name) > 0)
      throw Error("{} cannot use {{{}}}, which has no value there", key, name);
  }
}

void check_names(const Spec& spec) {
  Names all = own_names(spec);
  for (const std::string& name : all) {
    if (!is_name(name))
      throw Error("'{}' cannot be a name; use letters, digits and underscores", name);
  }
  std::set<std::string> columns;  // Two unused columns may have one name.
  for (const Cases::Column& column : spec.cases.columns) columns.insert(column.name);
  all.insert(all.end(), columns.begin(), columns.end());
  std::set<std::string> seen;
  for (const std::string& name : all) {
    if (!seen.insert(name).second)
      throw Error("{} names two things; rename the parameter or column", name);
  }
  for (const std::string& name : free_names(spec)) {
    if (seen.contains(name)) continue;
    throw Error(
        "{0} is no parameter, and no column of the cases. For the text {{{0}}}, write {{{{{0}}}}}",
        name);
  }
  Names per_trial = own_names(spec);
  std::erase_if(per_trial,
                [](const std::string& name) { return name == "ranks" || name == "case_dir"; });
  refuse(spec.prepare, "prepare", per_trial);
  refuse(spec.build, "build", {"rank", "device", "port", "dir"});
  refuse(spec.launcher, "launcher", {"rank", "device"});
  if (!spec.launcher.empty() && !spec.ranks) {
    for (const Command& command : {spec.prepare, spec.build, spec.launcher, spec.inputs})
      refuse(command, "without `ranks = N`, what is not the command", {"ranks", "rank"});
  }
}

// A search over a parameter that the program never gets would pick its winner from noise.
void check_parameters(const Spec& spec) {
  Names used = names_in_runs(spec);
  append(used, placeholders_in(spec.build));
  for (const auto& [name, text] : spec.derived) append(used, names_in_expression(text));
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.words.empty()) throw Error("the parameter {} has no values", parameter.name);
    if (std::set(parameter.words.begin(), parameter.words.end()).size() < parameter.words.size())
      throw Error("the parameter {} has a value twice", parameter.name);
    if (parameter.words.size() > 1 && std::ranges::count(used, parameter.name) == 0)
      throw Error("the program never gets the parameter {0}; put {{{0}}} in command, env or build",
                  parameter.name);
    const auto given = spec.defaults.find(parameter.name);
    if (!spec.defaults.empty() &&
        (given == spec.defaults.end() || std::ranges::count(parameter.words, given->second) == 0))
      throw Error("[default] must give {} one of its values", parameter.name);
  }
  if (spec.defaults.size() > spec.parameters.size())
    throw Error("[default] has a name that is no parameter");
}

// The output must be in {dir}, because a file elsewhere could be another trial's and pass for this
// one's.
void check_verification(const Verification& verification) {
  if (!verification.command.empty()) {
    if (!verification.settings.empty())
      throw Error("[verify] takes a command or files, not both; for both, write [[verify]] twice");
    return;
  }
  for (const char* key : {"output", "golden"}) {
    const auto setting =
        std::ranges::find(verification.settings, key, &CheckSettings::value_type::first);
    if (setting == verification.settings.end()) throw Error("[verify] needs {}, or a command", key);
    if (setting->first == "output" && !setting->second.starts_with("{dir}"))
      throw Error(
          "[verify]'s output must start with {{dir}}, the folder that is fresh for each run");
  }
}

}  // namespace

std::vector<Command> Spec::commands() const {
  std::vector<Command> all{command, build, prepare};
  for (const Verification& verification : verifications) all.push_back(verification.command);
  std::erase(all, Command());
  return all;
}

Parameter parameter_of(std::string name, std::vector<std::string> words) {
  Parameter parameter{std::move(name), std::move(words)};
  for (const std::string& word : parameter.words) parameter.values.push_back(parse_value(word));
  return parameter;
}

std::vector<std::string> free_names(const Spec& spec) {
  Names words = spec.build;
  append(words, spec.prepare);
  for (const Verification& verification : spec.verifications) {
    append(words, verification.command);
    for (const auto& [key, value] : verification.settings) words.push_back(value);
  }
  Names used = names_in_runs(spec);
  append(used, placeholders_in(words));
  for (const std::string& text : spec.constraints) append(used, names_in_expression(text));
  for (const auto& [name, text] : spec.derived) append(used, names_in_expression(text));
  std::set<std::string> free(used.begin(), used.end());
  for (const std::string& name : own_names(spec)) free.erase(name);
  return {free.begin(), free.end()};
}

void check_spec(const Spec& spec) {
  if (spec.command.empty())
    throw Error(R"(it needs a command, as in command = ["./app", "{{size}}"])");
  if (const std::string launcher = place::launcher_in(spec.command); !launcher.empty())
    throw Error(
        R"({0} belongs in a key of its own, so that ranks are told apart: launcher = ["{0}", ...])",
        launcher);
  check_names(spec);
  check_parameters(spec);
  std::ranges::for_each(spec.verifications, check_verification);
  if (std::set(spec.devices.begin(), spec.devices.end()).size() < spec.devices.size())
    throw Error("devices names one twice");
  if (spec.measure.maximize && spec.measure.source != Measure::Source::pattern)
    throw Error("only a pattern's number can be maximized");
  if (spec.measure.skip > 0 && spec.measure.source == Measure::Source::wall)
    throw Error("wall time cannot skip anything; measure a pattern, a kernel or a range");
}

}  // namespace accelkit::tune
