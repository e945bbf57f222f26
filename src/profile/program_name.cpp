#include "profile/program_name.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "place/launcher.h"

namespace accelkit {
namespace {

std::string file_name(const std::string& word) {
  return std::filesystem::path(word).filename();
}

// Returns how many words name a wrapper or one of accelkit's launchers, or 0 if there is none.
size_t launcher_words(std::span<const std::string> command) {
  const std::string name = file_name(command[0]);
  if (place::is_wrapper(name) || name == "ishmrun" || name == "bigdl-nano-init") return 1;
  return name == "accelkit" && command.size() > 1 && command[1] == "run" ? 2 : 0;
}

// No option of those takes a program as its value.
bool is_program(const std::string& word) {
  return !word.starts_with('-') && !find_programs(word).empty();
}

}  // namespace

std::string program_name(const Command& command) {
  std::span<const std::string> rest = command;
  while (const size_t words = launcher_words(rest)) {
    const auto program = std::ranges::find_if(rest.subspan(words), is_program);
    if (program == rest.end()) break;
    rest = {program, rest.end()};
  }
  return file_name(rest[0]);
}

}  // namespace accelkit
