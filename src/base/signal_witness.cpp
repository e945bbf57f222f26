#include "base/signal_witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/child_process.h"
#include "base/error.h"

namespace accelkit {
namespace {

// The witness waits this long for a signal, because a scheduler signals a job's processes one after
// another.
constexpr timespec patience{0, 50'000'000};

// The witness takes another name, or `pkill accelkit` would hit it too and look like a signal to
// the whole job.
void change_name(size_t command_line_bytes) {
  constexpr const char* name = "signal-witness";
  prctl(PR_SET_NAME, name);
  if (command_line_bytes > 0) strncpy(program_invocation_name, name, command_line_bytes - 1);
}

// Answers until the parent closes the socket, as it does by dying.
void answer_questions(int socket) {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  for (int number = 0; recv(socket, &number, sizeof number, 0) == sizeof number;) {
    sigemptyset(&signals);
    sigaddset(&signals, number);
    const bool received = sigtimedwait(&signals, nullptr, &patience) == number;
    send(socket, &received, sizeof received, MSG_NOSIGNAL);
  }
}

}  // namespace

// If the witness cannot start, every signal is passed on.
SignalWitness::SignalWitness() {
  constexpr size_t longest_command_line = 1 << 21;
  const size_t command_line_bytes =
      InputFile("/proc/self/cmdline").head(longest_command_line).size();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Descriptor(ends[0]);
  const Descriptor witness_end(ends[1]);
  try {
    pid_ = fork_child("cannot start the signal witness", OnParentDeath::nothing, [&] {
      for (const int unused : {ends[0], STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(unused);
      change_name(command_line_bytes);
      answer_questions(witness_end.get());
      return 0;
    });
  } catch (const Error&) {
    socket_ = Descriptor();
  }
}

SignalWitness::~SignalWitness() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::also_received(int signal_number) {
  using Clock = std::chrono::steady_clock;
  // Two signals in quick succession may have merged into one in the witness, but not in this
  // process.
  const bool follows_closely =
      signal_number == last_signal_ &&
      Clock::now() - last_time_ < std::chrono::nanoseconds(patience.tv_nsec);
  bool received = false;
  if (send(socket_.get(), &signal_number, sizeof signal_number, MSG_NOSIGNAL) < 0 ||
      recv(socket_.get(), &received, sizeof received, 0) <= 0 || !received) {
    return follows_closely;
  }
  last_signal_ = signal_number;
  last_time_ = Clock::now();
  return true;
}

}  // namespace accelkit
