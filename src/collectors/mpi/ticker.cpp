#include "collectors/mpi/ticker.h"

#include <cerrno>
#include <ctime>

#include "capture/thread.h"

namespace accelkit::mpi {
namespace {

constexpr int idle_ticks_before_ending = 50;

constinit std::atomic<bool> is_running = false;
constinit std::atomic<bool> is_wanted = false;
constinit std::atomic<bool> cannot_start = false;

void* tick(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "accelkit-mpi");
  constexpr timespec interval{0, tick_nanoseconds};
  for (int idle = 0; idle < idle_ticks_before_ending; ++idle) {
    nanosleep(&interval, nullptr);
    if (is_wanted.exchange(false)) idle = 0;
    ++ticks.count;
  }
  // A caller who has just found the thread running gets this last tick.
  is_running = false;
  ++ticks.count;
  return nullptr;
}

[[gnu::constructor]] void forget_thread_in_forked_children() {
  pthread_atfork(nullptr, nullptr, [] { is_running = false; });
}

}  // namespace

uint64_t request_next_tick() {
  if (cannot_start) return 0;
  const uint64_t now = ticks.count;
  if (!is_wanted) is_wanted = true;
  if (is_running || is_running.exchange(true)) return now;
  const int saved_errno = errno;
  cannot_start = !capture::start_thread(tick);
  errno = saved_errno;
  return cannot_start ? 0 : now;
}

}  // namespace accelkit::mpi
