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
    if (!spec.is_persistent && parameter.words.size() > 1 &&
        std::ranges::count(used, parameter.name) == 0)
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

void check_seed(const Spec& spec, const Bindings& seed) {
  for (const auto& [name, word] : seed) {
    const auto parameter = std::ranges::find(spec.parameters, name, &Parameter::name);
    if (parameter == spec.parameters.end())
      throw Error("[[seeds]] has {}, which is no parameter", name);
    if (std::ranges::count(parameter->words, word) == 0)
      throw Error("[[seeds]] gives {} the value {}, which is not among its values", name, word);
  }
  for (const Parameter& parameter : spec.parameters) {
    if (spec.defaults.empty() && parameter.words.size() > 1 && !seed.contains(parameter.name))
      throw Error("without a [default], each of [[seeds]] must give {} a value", parameter.name);
  }
}

void check_measure(const Spec& spec) {
  const Measure& measure = spec.measure;
  if (spec.is_persistent) {
    if (measure.source != Measure::Source::wall || measure.skip > 0)
      throw Error(
          "a persistent program measures itself, so it takes no pattern, kernel, range or skip");
    return;
  }
  if (measure.clears_cache) throw Error("clear_cache needs a persistent program or a [kernel]");
  if (measure.maximize && measure.source != Measure::Source::pattern)
    throw Error("only a pattern's number, or a persistent program's score, can be maximized");
  if (measure.skip > 0 && measure.source == Measure::Source::wall)
    throw Error("wall time cannot skip anything; measure a pattern, a kernel or a range");
}

void check_builders(const Spec& spec) {
  if (spec.builders.value_or(1) == 1) return;
  if (spec.build.empty() && !spec.is_persistent)
    throw Error("builders needs a build command or a persistent program");
  if (!spec.build.empty() && std::ranges::count(placeholders_in(spec.build), "build_dir") == 0)
    throw Error(
        "with builders, the build must write to {{build_dir}}, or builds would overwrite each "
        "other");
  if (spec.build.empty() && (spec.ranks.value_or(1) > 1 || !spec.launcher.empty()))
    throw Error(
        "builders are single copies of the program, so they cannot go with ranks or a launcher");
}

// The output must be in {dir}, because a file elsewhere could be another trial's and pass for this
// one's.
void check_verification(const Verification& verification, bool is_persistent) {
  if (!verification.command.empty()) {
    if (!verification.settings.empty())
      throw Error("[verify] takes a command or files, not both; for both, write [[verify]] twice");
    return;
  }
  if (is_persistent && verification.is_for_declared_outputs()) return;
  for (const char* key : {"output", "golden"}) {
    if (!verification.setting(key)) throw Error("[verify] needs {}, or a command", key);
  }
  if (!verification.setting("output")->starts_with("{dir}"))
    throw Error("[verify]'s output must start with {{dir}}, the folder that is fresh for each run");
}

}  // namespace

bool Parameter::is_boolean(size_t index) const {
  return std::holds_alternative<int64_t>(values[index]) &&
         (words[index] == "true" || words[index] == "false");
}

std::optional<std::string> Verification::setting(std::string_view key) const {
  const auto found = std::ranges::find(settings, key, &CheckSettings::value_type::first);
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

bool Verification::is_for_declared_outputs() const {
  const std::optional<std::string> output = setting("output");
  return command.empty() && (!output || is_name(*output));
}

std::vector<Command> Spec::commands() const {
  std::vector<Command> all{kernel ? Command() : command, build, prepare};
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
  if (spec.kernel) append(used, spec.kernel->used_names());
  std::set<std::string> free(used.begin(), used.end());
  for (const std::string& name : own_names(spec)) free.erase(name);
  return {free.begin(), free.end()};
}

void check_spec(const Spec& spec) {
  if (spec.command.empty())
    throw Error(R"(it needs a command, as in command = ["./app", "{{size}}"], or a [kernel])");
  if (const std::string launcher = place::launcher_in(spec.command); !launcher.empty())
    throw Error(
        R"({0} belongs in a key of its own, so that ranks are told apart: launcher = ["{0}", ...])",
        launcher);
  check_names(spec);
  check_parameters(spec);
  for (const Bindings& seed : spec.seeds) check_seed(spec, seed);
  for (const Verification& verification : spec.verifications)
    check_verification(verification, spec.is_persistent);
  if (std::set(spec.devices.begin(), spec.devices.end()).size() < spec.devices.size())
    throw Error("devices names one twice");
  check_measure(spec);
  check_builders(spec);
}

}  // namespace accelkit::tune
