#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

namespace accelkit::capture {

// glibc has gettid() only from 2.30.
inline int32_t own_thread_id() {
  return static_cast<int32_t>(syscall(SYS_gettid));
}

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

}  // namespace accelkit::capture
