#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/toml_file.h"
#include "base/units.h"
#include "tune/constraints/expression.h"
#include "tune/spec/spec.h"

namespace accelkit::tune {
namespace {

using Node = const toml::node&;
using Readers = std::vector<std::pair<std::string, std::function<void(Node)>>>;

constexpr size_t max_values = 100'000;
constexpr const char* place_of_keys = "Keys of the whole spec stand above the first [heading]";

// An error whose message names its line already.
class LineError : public Error {
 public:
  using Error::Error;
};

// Visits a table's entries in the file's order, which is also that of the results' columns.
void for_each_entry(Node node, const std::function<void(const std::string&, Node)>& read) {
  if (!node.is_table()) throw Error("it must be a table, with a [heading]");
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, value] : *node.as_table()) entries.emplace_back(key.str(), &value);
  std::ranges::stable_sort(entries, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  for (const auto& [key, value] : entries) {
    try {
      read(key, *value);
    } catch (const LineError&) {
      throw;
    } catch (const Error& error) {
      throw LineError("line {}, {}: {}", value->source().begin.line, key, error.what());
    }
  }
}

void read_table(Node node, const Readers& readers) {
  for_each_entry(node, [&](const std::string& key, Node value) {
    const auto reader = std::ranges::find(readers, key, &Readers::value_type::first);
    if (reader != readers.end()) return reader->second(value);
    std::vector<std::string> keys;
    for (const auto& [known, read] : readers) keys.push_back(known);
    throw Error("there is no such key here, only {}. {}", join(keys, ", "), place_of_keys);
  });
}

std::string word(Node node) {
  std::optional<std::string> text = as_word(node);
  if (!text || text->find('\0') != std::string::npos) throw Error("it must be text or a number");
  return *std::move(text);
}

std::vector<std::string> words(Node node) {
  if (!node.is_array()) throw Error(R"(it must be a list, as in ["a", "b"]; no shell splits it)");
  std::vector<std::string> all;
  for (Node element : *node.as_array()) all.push_back(word(element));
  return all;
}

int count(Node node, int least) {
  const int number = parse_count(word(node)).value_or(-1);
  if (number < least || number > max_number)
    throw Error("it must be a whole number from {} to {}", least, max_number);
  return number;
}

bool flag(Node node) {
  if (!node.is_boolean()) throw Error("it must be true or false");
  return *node.value<bool>();
}

std::string expression(Node node) {
  names_in_expression(word(node));
  return word(node);
}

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
    if (next <= value || all.size() > max_values)
      throw Error("a series must rise, in at most {} steps", max_values);
  }
  return all;
}

Parameter parameter(const std::string& name, Node node) {
  if (node.is_table()) return parameter_of(name, series(node));
  Parameter result{name, words(node)};
  if (result.words.size() > max_values)
    throw Error("a list may have at most {} values", max_values);
  for (Node element : *node.as_array()) {
    if (element.is_boolean()) {
      result.values.emplace_back(*element.value<bool>() ? 1 : 0);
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
          {"seeds", [&](Node value) { spec.seeds = seeds(value); }},
          {"measure", [&](Node value) { spec.measure = measure(value); }},
          {"verify", [&](Node value) { add_verifications(value, spec.verifications); }}};
  read_table(file, keys);
  refuse_misplaced_keys(spec, keys);
  return cases;
}

}  // namespace

Spec read_spec(const std::string& path) {
  const toml::table file = read_toml(path);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  Spec spec{.folder = std::filesystem::absolute(path).parent_path(), .own_files = {path}};
  try {
    if (const std::optional<std::string> cases = read_keys(file, spec)) {
      if (free_names(spec).empty() && !spec.is_persistent)
        throw Error("no column of {} is used; put one in the command, as in {{M}}", *cases);
      spec.cases = read_cases(folder / *cases, free_names(spec),
                              spec.is_persistent ? UsedColumns::all : UsedColumns::needed);
      spec.own_files.push_back(folder / *cases);
    }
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
