#include "tune/trials/keeper.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/child_process.h"
#include "base/system_files.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {
namespace {

// A copy of a pipe's write end would keep another program from seeing the end of its requests.
// Inherited descriptors stay open, since a launcher talks to its ranks through them.
void close_own_descriptors(int kept) {
  for (const std::string& name : names_in("/proc/self/fd")) {
    if (const int number = std::stoi(name); number != kept && fcntl(number, F_GETFD) == FD_CLOEXEC)
      close(number);
  }
}

ExitStatus result_of(const std::function<ExitStatus()>& work) {
  try {
    return work();
  } catch (const Interrupted& interrupted) {
    return {.signal = interrupted.signal};
  } catch (const std::exception&) {
    return {.code = 1};
  }
}

}  // namespace

Keeper::Keeper(const std::function<ExitStatus()>& work) {
  Pipe pipe = make_pipe();
  child_ = fork_child("cannot start a process", OnParentDeath::terminate, [&] {
    close_own_descriptors(pipe.write_end.get());
    adopt_orphans();
    const ExitStatus status = result_of(work);
    return write(pipe.write_end.get(), &status, sizeof status) < 0 ? 1 : 0;
  });
  spare_child(child_, true);
  report_ = std::move(pipe.read_end);
  fcntl(report_.get(), F_SETFL, O_NONBLOCK);
}

Keeper::~Keeper() {
  // A child that has ended may have been reaped, and its number may be another process's by now.
  if (!ending()) kill(child_, SIGTERM);
  waitpid(child_, nullptr, 0);
  spare_child(child_, false);
}

std::optional<ExitStatus> Keeper::ending() {
  ExitStatus status{.signal = SIGKILL};  // Only that signal keeps the child from reporting.
  if (!ending_ && read(report_.get(), &status, sizeof status) >= 0) ending_ = status;
  return ending_;
}

}  // namespace accelkit::tune
