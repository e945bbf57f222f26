#include "cli/program.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/units.h"

namespace accelkit {

int check_program(const std::string& name) {
  if (!find_programs(name).empty()) return 0;
  std::error_code ignored;
  const bool is_path = name.find('/') != std::string::npos;
  const bool exists = std::filesystem::exists(name, ignored);
  if (is_path && exists) {
    tell(name + ": not an executable file");
    return 126;
  }
  tell(fmt::format("{}: {}{}", name, is_path ? "no such file" : "command not found",
                   exists ? "; for the one in this folder, write ./" + name : ""));
  return 127;
}

int tell_start_error(const std::string& name, int error) {
  tell(fmt::format("cannot run {}: {}", name,
                   error == ENOENT ? "its interpreter does not exist" : strerror(error)));
  return error == ENOENT ? 127 : 126;
}

int become_program(const Command& command) {
  execvp(command[0].c_str(), argument_vector(command).data());
  const int error = errno;
  if (const int status = check_program(command[0])) return status;
  return tell_start_error(command[0], error);
}

Arguments parse_as_script(const CommandLine& command_line, const Arguments& arguments) {
  try {
    return parse(command_line, arguments);
  } catch (const UsageError& error) {
    throw Error("{}", error.what());
  }
}

int64_t parse_seconds(const std::string& text) {
  const bool is_bare = !text.empty() && isdigit(static_cast<unsigned char>(text.back())) != 0;
  return parse_nanoseconds(is_bare ? text + "s" : text);
}

}  // namespace accelkit
