#include "base/process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace accelkit {

namespace fs = std::filesystem;

ExitStatus ExitStatus::from_wait(int status) {
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.code = WEXITSTATUS(status)};
}

std::string ExitStatus::describe() const {
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", code);
}

std::string own_executable() {
  return fs::read_symlink("/proc/self/exe");
}

std::vector<std::string> find_programs(const std::string& name) {
  std::vector<std::string> candidates;
  if (name.find('/') != std::string::npos) {
    candidates.push_back(name);
  } else {
    const char* path = getenv("PATH");
    for (const std::string& folder : split(path != nullptr ? path : "/bin:/usr/bin", ':')) {
      candidates.push_back(fs::path(folder.empty() ? "." : folder) / name);
    }
  }
  std::erase_if(candidates, [](const std::string& file) {
    std::error_code ignored;
    return !fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0;
  });
  return candidates;
}

std::string find_other_program(const std::string& name) {
  for (const std::string& file : find_programs(name)) {
    // A drop-in is also recognised by its name, or those of two installations would call each other
    // for ever.
    const fs::path target = fs::canonical(file);
    const bool is_ours = target.filename() == "accelkit" ||
                         target.parent_path().native().ends_with("/accelkit/drop-ins") ||
                         fs::equivalent(target, own_executable());
    if (!is_ours) return file;
  }
  return "";
}

std::vector<char*> argument_vector(const Command& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

pid_t spawn(const Command& command, int input, int output) {
  const std::vector<char*> arguments = argument_vector(command);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  if (output >= 0) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0].c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run {}: {}", command[0], strerror(error));
  return child;
}

ExitStatus wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw Error("cannot wait for process {}: {}", child, errno_text());
  }
  return ExitStatus::from_wait(status);
}

void execute(const Command& command) {
  execvp(command[0].c_str(), argument_vector(command).data());
  throw Error("cannot run {}: {}", command[0], errno_text());
}

std::string shell_quoted(const std::string& text) {
  const auto is_safe = [](unsigned char c) { return isalnum(c) != 0 || strchr("_-+./:=,@", c); };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return text;
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

}  // namespace accelkit
