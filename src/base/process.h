#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace accelkit {

using Command = std::vector<std::string>;

// How a child ended: `signal` is 0 if it exited by itself.
struct ExitStatus {
  int code = 0;
  int signal = 0;

  static ExitStatus from_wait(int status);
  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
  // "exited with status 3", "was killed by signal 9 (Killed)".
  [[nodiscard]] std::string describe() const;
};

// The file that this process runs, with links resolved.
std::string own_executable();

// Every executable file that a shell could mean by `name`, in PATH's order.
std::vector<std::string> find_programs(const std::string& name);

// The first of those that is not accelkit under a drop-in's name, or "" if there is none.
std::string find_other_program(const std::string& name);

// A null-terminated argv that points into `command`.
std::vector<char*> argument_vector(const Command& command);

// Starts a command, without a shell, on the given descriptors; -1 keeps ours.
pid_t spawn(const Command& command, int input, int output);
ExitStatus wait_for(pid_t child);

// Replaces this process. Throws Error if that fails.
[[noreturn]] void execute(const Command& command);

// The text as one word of a shell's command line, for commands that a message suggests.
std::string shell_quoted(const std::string& text);

}  // namespace accelkit
