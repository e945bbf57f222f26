#include "base/supervise.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <optional>

#include "base/error.h"
#include "base/held_signals.h"
#include "base/signal_witness.h"
#include "base/system_files.h"

namespace accelkit {
namespace {

[[noreturn]] void become_program(const Command& command, const Variables& variables,
                                 const HeldSignals& signals, pid_t parent, int failure_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  set_variables(variables);
  signals.restore();
  execvp(command[0].c_str(), argument_vector(command).data());
  const int error = errno;
  _exit(write(failure_pipe, &error, sizeof error) < 0 ? 126 : 127);
}

// Orphans come to us, so that we know whether any outlive the program.
std::optional<ExitStatus> reap(pid_t program) {
  std::optional<ExitStatus> ended;
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == program) ended = ExitStatus::from_wait(status);
  }
  return ended;
}

ExitStatus pass_signals_until_exit(pid_t program, const HeldSignals& signals,
                                   SignalWitness& witness) {
  for (;;) {
    const siginfo_t received = signals.next();
    if (const std::optional<ExitStatus> status = reap(program)) return *status;
    if (received.si_signo == SIGCHLD || received.si_pid == getpid()) continue;
    if (witness.also_received(received.si_signo) && getpgid(program) == getpgrp()) continue;
    // The program meant it for the process that started it.
    kill(received.si_pid == program ? getppid() : program, received.si_signo);
  }
}

}  // namespace

Ending supervise(const Command& command, const Variables& variables) {
  const HeldSignals signals;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Ending ending;
  {
    SignalWitness witness;
    Pipe failure = make_pipe();
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) throw Error("cannot run {}: {}", command[0], errno_text());
    if (child == 0) become_program(command, variables, signals, parent, failure.write_end.get());
    failure.write_end = Descriptor();
    if (read(failure.read_end.get(), &ending.start_error, sizeof(int)) <= 0)
      let_go_of_input_and_output();
    ending.status = pass_signals_until_exit(child, signals, witness);
  }
  ending.left_children = waitpid(-1, nullptr, WNOHANG) >= 0;
  return ending;
}

ExitStatus supervise(const std::function<void()>& work) {
  const HeldSignals signals;
  SignalWitness witness;
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", errno_text());
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) _exit(1);
    signals.restore();
    [&]() noexcept { work(); }();  // nothing may unwind into the parent's callers
    _exit(0);
  }
  let_go_of_input_and_output();
  return pass_signals_until_exit(child, signals, witness);
}

void end_children(std::set<pid_t>& told, bool is_late) {
  for (const pid_t child : own_children()) {
    if (is_late || told.insert(child).second) kill(child, is_late ? SIGKILL : SIGTERM);
  }
}

void let_go_of_input_and_output() {
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing.get(), stream);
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
