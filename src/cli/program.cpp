#include "cli/program.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/units.h"

namespace accelkit {

int tell_start_error(const std::string& name, int error) {
  tell(fmt::format("cannot run {}: {}", name,
                   error == ENOENT ? "its interpreter does not exist" : strerror(error)));
  return error == ENOENT ? 127 : 126;
}

int become_program(const Command& command) {
  if (const int status = check_program(command[0])) return status;
  execvp(command[0].c_str(), argument_vector(command).data());
  return tell_start_error(command[0], errno);
}

int64_t parse_seconds(const std::string& text) {
  const bool is_bare = !text.empty() && isdigit(static_cast<unsigned char>(text.back())) != 0;
  return parse_nanoseconds(is_bare ? text + "s" : text);
}

}  // namespace accelkit
