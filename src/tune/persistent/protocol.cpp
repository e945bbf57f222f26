#include "tune/persistent/protocol.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "tune/constraints/evaluator.h"
#include "tune/verify/element_type.h"

namespace accelkit::tune::protocol {
namespace {

// A request must fit into a pipe, since a program that hangs does not read it.
constexpr size_t most_request_bytes = 30'000;

std::string_view type_of(const Value& value) {
  constexpr std::array<std::string_view, 3> names{"int", "float", "text"};
  return names[value.index()];
}

// A word does not show whether 16 is a fraction or 1 is true, so derived values are computed again.
std::vector<std::pair<std::string, std::string_view>> types_of_configuration(
    const Spec& spec, const Bindings& bindings) {
  std::map<std::string, Value> constants{{"ranks", parse_value(bindings.at("ranks"))}};
  for (const std::string& name : spec.cases.used_names())
    constants[name] = parse_value(bindings.at(name));
  Evaluator evaluator(spec, constants);
  std::vector<std::pair<std::string, std::string_view>> types;
  for (const Parameter& parameter : spec.parameters) {
    const size_t index =
        std::ranges::find(parameter.words, bindings.at(parameter.name)) - parameter.words.begin();
    evaluator.set_value(types.size(), parameter.values[index]);
    types.emplace_back(parameter.name,
                       parameter.is_boolean(index) ? "bool" : type_of(parameter.values[index]));
  }
  evaluator.holds();
  for (const auto& [name, expression] : spec.derived)
    types.emplace_back(name,
                       evaluator.is_boolean(name) ? "bool" : type_of(evaluator.value_of(name)));
  return types;
}

// Writing twice the size of the last-level cache evicts all else, whatever its policy.
int64_t bytes_that_clear_the_cache() {
  constexpr int64_t least_cache = 32 << 20;  // The C library does not know the size on every CPU.
  static const int64_t bytes = 2 * std::max(least_cache, sysconf(_SC_LEVEL3_CACHE_SIZE));
  return bytes;
}

}  // namespace

std::string configuration(const Spec& spec, const Shapes& shapes, const Bindings& bindings) {
  std::string text;
  const auto add = [&](const char* group, const std::string& name, std::string_view type) {
    std::string word = bindings.at(name);
    // A derived boolean is 1 or 0 in a command, but the protocol has one spelling for all.
    if (type == "bool") word = word == "true" || word == "1" ? "true" : "false";
    if (word.find('\n') != std::string::npos)
      throw Error("{} has a line break in its value, which a persistent program cannot get", name);
    text += fmt::format("{} {} {} {}\n", group, name, type, word);
  };
  for (const auto& [name, type] : types_of_configuration(spec, bindings))
    add("parameter", name, type);
  for (const ShapeColumn& column : shapes.columns)
    add("case", column.name, type_of(column.values.front()));
  for (const char* name : {"dir", "case_dir", "build_dir"}) {
    if (bindings.contains(name)) add("setting", name, "text");
  }
  for (const char* name : {"rank", "ranks"}) add("setting", name, "int");
  text += fmt::format("setting clear_cache int {}\n",
                      spec.measure.clears_cache ? bytes_that_clear_the_cache() : 0);
  if (text.size() > most_request_bytes)
    throw Error("a persistent program's names and values may have {} bytes in all",
                most_request_bytes);
  return text;
}

std::optional<std::string> failure_in(const std::string& answer) {
  constexpr std::string_view word = "failed";
  if (answer.substr(0, answer.find(' ')) != word) return std::nullopt;
  const std::string_view reason = trimmed(std::string_view(answer).substr(word.size()));
  return reason.empty() ? "the program gave no reason" : clipped(printable(reason), 300);
}

void refuse(std::string_view answer, std::string_view expected) {
  if (answer.starts_with("stop "))
    throw Error("{}", clipped(printable(answer.substr(5, 4000)), 1000));
  throw Error("the program broke the protocol: it sent '{}', where tune expects {}",
              clipped(printable(answer.substr(0, 1000)), 200), expected);
}

void expect_hello(const std::string& answer) {
  if (answer != "hello 1") refuse(answer, "'hello 1'");
}

void expect_ready(const std::string& answer) {
  if (answer != "ready") refuse(answer, "'ready' or 'failed REASON'");
}

Values parse_values(const std::string& answer, size_t calls) {
  const std::vector<std::string> words = split(answer, ' ');
  const auto refuse_values = [&] {
    refuse(answer, fmt::format("'values', then 'host', 'device' or 'score', and then {} {}", calls,
                               calls == 1 ? "number" : "numbers"));
  };
  if (words.size() != 2 + calls || words[0] != "values" || !parse_quantity(words[1]))
    refuse_values();
  Values values{*parse_quantity(words[1]), {}};
  for (const std::string& word : std::span(words).subspan(2)) {
    const char* end = word.data() + word.size();
    const auto [rest, error] = std::from_chars(word.data(), end, values.numbers.emplace_back());
    if (error != std::errc() || rest != end) refuse_values();
  }
  return values;
}

std::vector<Output> parse_saved(const std::string& answer) {
  const std::vector<std::string> words = split(answer, ' ');
  constexpr std::string_view expected = "'saved', and then a name and a dtype for each output";
  if (words[0] != "saved" || words.size() % 2 == 0) refuse(answer, expected);
  std::vector<Output> outputs;
  for (size_t i = 1; i < words.size(); i += 2) {
    if (!is_name(words[i]) || std::ranges::count(outputs, words[i], &Output::name) > 0)
      refuse(answer, "outputs with different names of letters, digits and underscores");
    try {
      verify::parse_element_type(words[i + 1]);
    } catch (const Error& error) {
      refuse(answer, fmt::format("{}: {}", expected, error.what()));
    }
    outputs.push_back({words[i], words[i + 1]});
  }
  return outputs;
}

}  // namespace accelkit::tune::protocol
