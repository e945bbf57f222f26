#include "cli/options.h"

#include <getopt.h>

#include <algorithm>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

namespace accelkit {
namespace {

// getopt_long returns these for options without a letter.
constexpr int first_long_code = 256;

bool is_truth_value(std::string_view word) {
  return word == "true" || word == "false";
}

// nsys lets a flag's value stand apart: --force-overwrite true.
std::string flag_value(const Option& flag, const char* next_word) {
  if (optarg != nullptr && !is_truth_value(optarg)) {
    throw UsageError("--{} takes true or false, not '{}'", flag.name, optarg);
  }
  if (optarg != nullptr) return optarg;
  if (next_word == nullptr || !is_truth_value(next_word)) return "true";
  ++optind;
  return next_word;
}

}  // namespace

std::string Option::spelled() const {
  return fmt::format("{}--{}{}{}", letter != 0 ? fmt::format("-{}, ", letter) : "", name,
                     value_name != nullptr ? " " : "", value_name != nullptr ? value_name : "");
}

std::string help_text(const CommandLine& command_line) {
  std::string text =
      fmt::format("usage: {}\n\n{}\n\n", join(split(command_line.usage, '\n'), "\n       "),
                  command_line.description);
  for (const Option& option : command_line.options) {
    text += fmt::format("  {:30}{}\n", (option.letter != 0 ? "" : "    ") + option.spelled(),
                        join(split(option.help, '\n'), "\n" + std::string(32, ' ')));
  }
  return text;
}

std::function<void(const std::string&)> store(std::string& value) {
  return [&value](const std::string& given) { value = given; };
}

std::function<void(const std::string&)> store(bool& flag) {
  return [&flag](const std::string& given) { flag = given == "true"; };
}

std::function<void(const std::string&)> store(std::vector<std::string>& list) {
  return [&list](const std::string& given) {
    for (std::string& part : split(given, ',')) list.push_back(std::move(part));
  };
}

std::optional<Arguments> parse(const CommandLine& command_line, Arguments arguments) {
  std::string letters = command_line.operands_are_a_command ? "+:h" : ":h";
  std::vector<option> table{{"help", optional_argument, nullptr, 'h'}};
  for (const Option& known : command_line.options) {
    const bool is_flag = known.value_name == nullptr;
    const int code =
        known.letter != 0 ? known.letter : first_long_code + static_cast<int>(table.size());
    table.push_back({known.name, is_flag ? optional_argument : required_argument, nullptr, code});
    if (known.letter != 0) letters += std::string(1, known.letter) + (is_flag ? "" : ":");
  }
  table.push_back({});

  arguments.insert(arguments.begin(), "accelkit");
  std::vector<char*> words = argument_vector(arguments);
  const int count = static_cast<int>(arguments.size());
  optind = 0;
  for (int code = 0;
       (code = getopt_long(count, words.data(), letters.c_str(), table.data(), nullptr)) != -1;) {
    if (code == 'h') throw HelpRequest{command_line};
    if (code == ':') throw UsageError("{} needs a value", words[optind - 1]);
    if (code == '?') {
      throw UsageError("{} is not an option, or not the whole of one; --help lists them",
                       optopt != 0 ? fmt::format("-{:c}", optopt) : words[optind - 1]);
    }
    const Option& known =
        command_line.options[std::ranges::find(table, code, &option::val) - table.begin() - 1];
    const char* next_word = command_line.operands_are_a_command ? nullptr : words[optind];
    known.take(known.value_name != nullptr ? optarg : flag_value(known, next_word));
  }
  return Arguments(words.begin() + optind, words.begin() + count);
}

}  // namespace accelkit
