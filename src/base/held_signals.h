#pragma once

#include <chrono>
#include <csignal>

namespace accelkit {

// Whether a signal is one by which users and schedulers end a job, and that nohup or a shell has
// not told us to ignore.
bool means_end(int number);

// Holds SIGCHLD and the signals that users, schedulers and launchers send, to be taken one by one.
// Job control keeps its default action. Those that are left at the end are dropped.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  [[nodiscard]] siginfo_t next() const;
  // Its si_signo is 0 if none came in time.
  [[nodiscard]] siginfo_t next(std::chrono::nanoseconds patience) const;

  // For a child, so that a program starts with signals as we found them.
  void restore() const;

 private:
  sigset_t held_{};
  sigset_t mask_{};
  sighandler_t on_child_;
};

}  // namespace accelkit
