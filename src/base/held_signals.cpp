#include "base/held_signals.h"

namespace accelkit {

bool means_end(int number) {
  struct sigaction action{};
  return (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) &&
         sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

HeldSignals::HeldSignals() : on_child_(signal(SIGCHLD, SIG_DFL)) {
  sigemptyset(&held_);
  for (const int number :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGURG,
        SIGXCPU, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR, SIGPIPE, SIGXFSZ, SIGIO, SIGSTKFLT}) {
    sigaddset(&held_, number);
  }
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaddset(&held_, number);
  sigprocmask(SIG_BLOCK, &held_, &mask_);
}

HeldSignals::~HeldSignals() {
  while (next({}).si_signo != 0) continue;
  restore();
}

siginfo_t HeldSignals::next() const {
  siginfo_t received{};
  while (sigwaitinfo(&held_, &received) < 0) continue;
  return received;
}

siginfo_t HeldSignals::next(std::chrono::nanoseconds patience) const {
  const timespec time{patience.count() / std::nano::den, patience.count() % std::nano::den};
  siginfo_t received{};
  return sigtimedwait(&held_, &received, &time) > 0 ? received : siginfo_t{};
}

void HeldSignals::restore() const {
  signal(SIGCHLD, on_child_);
  sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace accelkit
