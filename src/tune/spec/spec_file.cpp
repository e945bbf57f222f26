#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "tune/constraints/expression.h"
#include "tune/journal/files.h"
#include "tune/kernel/set_up.h"
#include "tune/spec/kernel_table.h"
#include "tune/spec/spec.h"
#include "tune/spec/t1_file.h"
#include "tune/spec/toml_values.h"

namespace accelkit::tune {
namespace {

using toml_values::count;
using toml_values::expression;
using toml_values::flag;
using toml_values::for_each_entry;
using toml_values::LineError;
using toml_values::Node;
using toml_values::place_of_keys;
using toml_values::read_table;
using toml_values::Readers;
using toml_values::word;
using toml_values::words;

constexpr uint64_t most_t1_megabytes = 4;

// Expands a series such as { from = 16, to = 1024, times = 2 }, which may also have a `step`.
std::vector<std::string> series(Node node) {
  std::map<std::string, int64_t> given;
  Readers readers;
  for (const char* key : {"from", "to", "step", "times"}) {
    readers.emplace_back(key, [&given, key](Node value) {
      if (!value.is_integer()) throw Error("it must be a whole number");
      given[key] = *value.value<int64_t>();
    });
  }
  read_table(node, readers);
  if (!given.contains("from") || !given.contains("to")) throw Error("a series needs from and to");
  const int64_t times = given.contains("times") ? given["times"] : 1;
  const int64_t step = given.contains("step") || given.contains("times") ? given["step"] : 1;
  std::vector<std::string> all;
  for (int64_t value = given["from"], next = 0; value <= given["to"]; value = next) {
    all.push_back(std::to_string(value));
    if (__builtin_mul_overflow(value, times, &next) || __builtin_add_overflow(next, step, &next))
      break;
    if (next <= value || all.size() > most_values)
      throw Error("a series must rise, in at most {} steps", most_values);
  }
  return all;
}

Parameter parameter(const std::string& name, Node node) {
  if (node.is_table()) return parameter_of(name, series(node));
  Parameter result{name, words(node)};
  if (result.words.size() > most_values)
    throw Error("a list may have at most {} values", most_values);
  for (Node element : *node.as_array()) {
    if (element.is_boolean()) {
      result.values.emplace_back(*element.value<bool>() ? 1 : 0);
    } else if (element.is_floating_point() && std::isfinite(*element.value<double>())) {
      result.values.emplace_back(*element.value<double>());
    } else {
      result.values.push_back(element.is_string() ? Value(word(element))
                                                  : parse_value(word(element)));
    }
  }
  return result;
}

Measure measure(Node node) {
  Measure result;
  const auto source = [&](Measure::Source kind) {
    return [&result, kind](Node value) {
      if (result.source != Measure::Source::wall)
        throw Error("give only one of pattern, kernel and range");
      result.source = kind;
      result.what = word(value);
    };
  };
  read_table(node, {{"pattern", source(Measure::Source::pattern)},
                    {"kernel", source(Measure::Source::kernel)},
                    {"range", source(Measure::Source::range)},
                    {"backend", [&](Node value) { result.backend = word(value); }},
                    {"name", [&](Node value) { result.name = word(value); }},
                    {"maximize", [&](Node value) { result.maximize = flag(value); }},
                    {"clear_cache", [&](Node value) { result.clears_cache = flag(value); }},
                    {"skip", [&](Node value) { result.skip = count(value, 0); }},
                    {"warmup", [&](Node value) { result.warmup = count(value, 0); }},
                    {"repeats", [&](Node value) { result.repeats = count(value, 1); }},
                    {"finals", [&](Node value) { result.finals = count(value, 2); }}});
  return result;
}

void add_verifications(Node node, std::vector<Verification>& all) {
  if (node.is_array()) {
    for (Node element : *node.as_array()) add_verifications(element, all);
    return;
  }
  Verification& verification = all.emplace_back();
  Readers readers{{"command", [&](Node value) { verification.command = words(value); }}};
  for (const std::string& key : check_keys())
    readers.emplace_back(key, [&verification, key](Node value) {
      verification.settings.emplace_back(key, word(value));
    });
  read_table(node, readers);
}

std::vector<Bindings> seeds(Node node) {
  if (!node.is_array()) throw Error("write [[seeds]] before each configuration");
  std::vector<Bindings> all;
  for (Node element : *node.as_array()) {
    Bindings& seed = all.emplace_back();
    for_each_entry(element, [&](const std::string& name, Node value) { seed[name] = word(value); });
  }
  return all;
}

std::chrono::nanoseconds timeout(Node node) {
  const std::chrono::nanoseconds time(
      parse_nanoseconds(word(node) + (node.is_number() ? "s" : "")));
  if (time < std::chrono::milliseconds(1))
    throw Error(R"(it must be seconds, or a time such as "500ms")");
  return time;
}

bool has_key(const Readers& readers, const std::string& name) {
  return std::ranges::count(readers, name, &Readers::value_type::first) > 0;
}

// A line that is added at the file's end falls under the last heading. Such a key would pass for a
// parameter or a variable, and have no effect.
void refuse_misplaced_keys(Spec spec, const Readers& keys) {
  std::vector<std::string> names;
  for (Parameter& own : spec.parameters) names.push_back(std::exchange(own.name, ""));
  for (auto& [name, text] : spec.derived) names.push_back(std::exchange(name, ""));
  for (const auto& [name, word] : spec.defaults) names.push_back(name);
  for (const auto& [name, text] : spec.env) {
    if (placeholders_in({text}).empty()) names.push_back(name);
  }
  const std::vector<std::string> used = free_names(spec);
  for (const std::string& name : names) {
    if (has_key(keys, name) && std::ranges::count(used, name) == 0)
      throw Error("{} stands under a heading, where it has no effect. {}", name, place_of_keys);
  }
}

// Returns the name of the cases' file.
std::optional<std::string> read_keys(Node file, Spec& spec) {
  std::optional<std::string> cases;
  const auto into = [](std::vector<std::string>& list) {
    return [&list](Node value) { list = words(value); };
  };
  using Name = const std::string&;
  Readers keys;
  const auto each = [&keys](auto read) {
    return [&keys, read](Node table) {
      for_each_entry(table, [&](Name name, Node value) {
        try {
          read(name, value);
        } catch (const Error& error) {
          if (!has_key(keys, name)) throw;
          throw Error("{}. {}", error.what(), place_of_keys);
        }
      });
    };
  };
  keys = {{"command", into(spec.command)},
          {"build", into(spec.build)},
          {"prepare", into(spec.prepare)},
          {"launcher", into(spec.launcher)},
          {"devices", into(spec.devices)},
          {"inputs", into(spec.inputs)},
          {"watch", into(spec.watch)},
          {"ranks", [&](Node value) { spec.ranks = count(value, 1); }},
          {"persistent", [&](Node value) { spec.is_persistent = flag(value); }},
          {"builders",
           [&](Node value) { spec.builders = word(value) == "auto" ? 0 : count(value, 1); }},
          {"timeout", [&](Node value) { spec.timeout = timeout(value); }},
          {"cases", [&](Node value) { cases = word(value); }},
          {"constraints",
           [&](Node value) {
             spec.constraints = words(value);
             std::ranges::for_each(spec.constraints, names_in_expression);
           }},
          {"env", each([&](Name name, Node value) { spec.env.emplace_back(name, word(value)); })},
          {"parameters",
           each([&](Name name, Node value) { spec.parameters.push_back(parameter(name, value)); })},
          {"derived", each([&](Name name, Node value) {
             spec.derived.emplace_back(name, expression(value));
           })},
          {"default", each([&](Name name, Node value) { spec.defaults[name] = word(value); })},
          {"kernel", [&](Node value) { spec.kernel = read_kernel_table(value); }},
          {"seeds", [&](Node value) { spec.seeds = seeds(value); }},
          {"measure", [&](Node value) { spec.measure = measure(value); }},
          {"verify", [&](Node value) { add_verifications(value, spec.verifications); }}};
  read_table(file, keys);
  refuse_misplaced_keys(spec, keys);
  return cases;
}

}  // namespace

Spec read_spec(const std::string& path) {
  const bool is_t1 = folded(std::filesystem::path(path).extension().native()) == "json";
  const toml::table file = is_t1 ? toml::table() : read_toml(path);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  Spec spec{.folder = std::filesystem::absolute(path).parent_path(), .own_files = {path}};
  const std::string t1_text = is_t1 ? read_text(path, most_t1_megabytes) : "";
  try {
    if (is_t1) read_t1(t1_text, spec);
    const std::optional<std::string> cases = read_keys(file, spec);
    const bool gets_every_column = spec.is_persistent && !spec.kernel;
    if (cases) {
      if (free_names(spec).empty() && !gets_every_column)
        throw Error("no column of {} is used; put one in {}", *cases,
                    spec.kernel ? "a size, as in size = \"M\"" : "the command, as in {M}");
      spec.cases = read_cases(folder / *cases, free_names(spec),
                              gets_every_column ? UsedColumns::all : UsedColumns::needed);
      spec.own_files.push_back(folder / *cases);
    }
    if (spec.kernel)
      set_up_worker(spec, is_t1 ? UnusedParameter::warned_of : UnusedParameter::refused);
    if (!spec.ranks && spec.launcher.empty() && !spec.devices.empty())
      spec.ranks = std::ssize(spec.devices);
    check_spec(spec);
  } catch (const LineError& error) {
    throw Error("{}, {}", path, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
  return spec;
}

}  // namespace accelkit::tune
