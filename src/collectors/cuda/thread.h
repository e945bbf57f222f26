#pragma once

#include <pthread.h>

#include <csignal>

namespace accelkit::cuda {

// A detached thread, which gets none of the program's signals.
inline bool start_thread(void* (*body)(void*)) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, body, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

}  // namespace accelkit::cuda
