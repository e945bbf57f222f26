#pragma once

#include <sys/types.h>

#include <chrono>

#include "base/file.h"

namespace accelkit {

// Ctrl-C, `timeout` and schedulers signal a whole process group or job, and `kill` one process.
// Only the second kind must be passed on, or a program that checkpoints on SIGTERM would be
// interrupted again while it does. A signal does not say which kind it is, so an idle child, which
// nobody has reason to signal alone, tells us whether it got the same one.
class SignalWitness {
 public:
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  [[nodiscard]] bool also_received(int signal_number);

 private:
  Descriptor socket_;
  pid_t pid_ = -1;
  int last_signal_ = 0;
  std::chrono::steady_clock::time_point last_time_;
};

}  // namespace accelkit
