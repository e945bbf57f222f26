#include "tune/kernel/device.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/regex.h"
#include "base/text.h"

namespace accelkit::tune::kernel {
namespace {

std::string first_error(const std::string& log) {
  static const Regex error(R"((?:^|[ :])[Ee]rror(?:\(s\)| #[\w-]+)? *(?::|while))",
                           Regex::Syntax::ecmascript);
  std::vector<std::string> lines = split(log, '\n');
  std::erase_if(lines, [](const std::string& line) { return trimmed(line).empty(); });
  if (lines.empty()) return "the compiler failed without a message";
  auto first =
      std::ranges::find_if(lines, [](const std::string& line) { return error.is_found_in(line); });
  if (first == lines.end()) first = lines.begin();
  // A linker names the symbol on the line after its heading.
  const bool is_heading = trimmed(*first).ends_with(':') && first + 1 != lines.end();
  return std::string(trimmed(*first)) + (is_heading ? ' ' + std::string(trimmed(first[1])) : "");
}

}  // namespace

CompileError::CompileError(const std::string& log) : Error("{}", first_error(log)) {}

size_t choose_device(const std::string& choice, const std::vector<std::string>& names) {
  // A number beyond the last device may be a model's, such as 4090.
  const std::optional<int> number = parse_count(choice);
  if (number && *number < std::ssize(names)) return *number;
  constexpr int least_model_number = 100;
  std::vector<std::string> list;
  for (size_t index = 0; index < names.size(); ++index) {
    if (number.value_or(least_model_number) >= least_model_number &&
        folded(names[index]).find(folded(choice)) != std::string::npos)
      return index;
    list.push_back(fmt::format("{} ({})", index, names[index]));
  }
  throw Error("there is no device '{}', only {}", choice, join(list, ", "));
}

}  // namespace accelkit::tune::kernel
