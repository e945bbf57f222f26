#include "profile/supervise.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/message.h"
#include "profile/signal_witness.h"

namespace accelkit {
namespace {

// Those that users, schedulers and launchers send. Job control keeps its default action.
sigset_t forwarded_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM,
                           SIGURG, SIGXCPU, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR}) {
    sigaddset(&set, number);
  }
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaddset(&set, number);
  return set;
}

// Holds signals for sigwaitinfo, and remembers how we found things so that the program does too.
class HeldSignals {
 public:
  HeldSignals() : held_(forwarded_signals()), on_child_(signal(SIGCHLD, SIG_DFL)) {
    sigaddset(&held_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held_, &mask_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    const timespec at_once{};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) continue;  // they were for the program
    restore();
  }

  [[nodiscard]] int next() const { return sigwaitinfo(&held_, nullptr); }

  void restore() const {
    signal(SIGCHLD, on_child_);
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  sigset_t held_;
  sigset_t mask_{};
  sighandler_t on_child_;
};

[[noreturn]] void become_program(const Command& command, const Variables& variables,
                                 const HeldSignals& signals, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  signals.restore();
  try {
    execute(command);
  } catch (const Error& error) {
    tell(error.what());
    _exit(126);
  }
}

}  // namespace

ExitStatus supervise(const Command& command, const Variables& variables) {
  const HeldSignals signals;
  const SignalWitness witness;
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot run {}: {}", command[0], errno_text());
  if (child == 0) become_program(command, variables, signals, parent);

  for (;;) {
    const int number = signals.next();
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == child) return ExitStatus::from_wait(status);
    if (number < 0 || number == SIGCHLD) continue;
    const bool program_has_it = witness.also_received(number) && getpgid(child) == getpgrp();
    if (!program_has_it) kill(child, number);
  }
}

void exit_like(ExitStatus status) {
  fflush(nullptr);
  if (status.signal == 0) exit(status.code);
  const rlimit no_core{0, 0};  // ours would overwrite the program's
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, status.signal);
  signal(status.signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(status.signal);
  _exit(128 + status.signal);
}

}  // namespace accelkit
