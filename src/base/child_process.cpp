#include "base/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/file.h"
#include "base/system_files.h"

namespace accelkit {
namespace {

std::set<pid_t> spared;

std::vector<pid_t> unspared_children() {
  std::vector<pid_t> children = own_children();
  std::erase_if(children, [](pid_t child) { return spared.contains(child); });
  return children;
}

// Being noexcept keeps an exception from unwinding into the child's copy of the parent's callers.
[[noreturn]] void run_and_exit(const std::function<int()>& body) noexcept {
  _exit(body());
}

}  // namespace

pid_t fork_child(std::string_view failure, OnParentDeath on_parent_death,
                 const std::function<int()>& body) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error("{}: {}", failure, errno_text());
  if (child > 0) return child;
  spared.clear();
  if (on_parent_death != OnParentDeath::nothing) {
    prctl(PR_SET_PDEATHSIG, on_parent_death == OnParentDeath::kill ? SIGKILL : SIGTERM);
    // The kernel sends nothing for a parent that died before the request.
    if (getppid() != parent) _exit(1);
  }
  run_and_exit(body);
}

void fork_detached(std::string_view failure, const std::function<int()>& body) {
  const pid_t go_between = fork_child(failure, OnParentDeath::nothing, [&] {
    if (setsid() >= 0 && fork() == 0) run_and_exit(body);
    return 0;
  });
  waitpid(go_between, nullptr, 0);
}

void adopt_orphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::optional<EndedChild> reap_child() {
  int status = 0;
  const pid_t child = waitpid(-1, &status, WNOHANG);
  if (child <= 0) return std::nullopt;
  return EndedChild{child, ExitStatus::from_wait(status)};
}

void spare_child(pid_t child, bool is_spared) {
  if (is_spared) {
    spared.insert(child);
  } else {
    spared.erase(child);
  }
}

bool has_children() {
  if (!spared.empty()) return !unspared_children().empty();
  siginfo_t ignored{};
  return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void end_children(std::set<pid_t>& told, bool is_late) {
  for (const pid_t child : unspared_children()) {
    if (is_late || told.insert(child).second) kill(child, is_late ? SIGKILL : SIGTERM);
  }
}

void redirect_to_null(int stream) {
  dup2(Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)).get(), stream);
}

}  // namespace accelkit
