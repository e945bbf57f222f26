// The library's entry points, for the driver and for the PyTorch hook.
#include <unistd.h>

#include <cstdlib>

#include "collectors/cuda/flusher.h"
#include "collectors/cuda/session.h"
#include "collectors/cuda/unified_memory.h"
#include "collectors/lock.h"
#include "collectors/warning.h"
#include "collectors/window/window.h"

namespace accelkit::cuda {
namespace {

enum class State {
  idle,       // the driver has not loaded us
  off,        // nothing is or will be recorded
  deferred,   // the other profiler started before CUDA did
  recording,  // we hold CUPTI
  yielded,    // we held it, and gave it to the other profiler
};

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit State state = State::idle;
constinit bool is_cupti_wanted_by_other = false;
constinit pid_t recording_pid = 0;

// A child cannot use the CUDA that its parent started, and must not flush the parent's records.
[[gnu::constructor]] void stay_out_of_forked_children() {
  pthread_atfork(nullptr, nullptr, [] {
    mutex = PTHREAD_MUTEX_INITIALIZER;
    if (state != State::idle) state = State::off;
  });
}

void flush_at_exit() {
  if (getpid() == recording_pid) flush_everything_and_stop();
}

void start() {
  state = start_session() ? State::recording : State::off;
  if (state == State::off) return;
  recording_pid = getpid();
  // Handlers run last first, so this one precedes those of the libcupti that is now loaded.
  atexit(flush_at_exit);
}

void warn_of_gap() {
  warn<of_loss>(
      "CUDA work is missing from the point at which the program started a profiler of its own, "
      "such as torch.profiler: CUPTI serves one at a time.");
}

}  // namespace

#pragma GCC visibility push(default)

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks this name up, in cuInit()
extern "C" int InitializeInjection() {
  const Lock lock(mutex);
  if (state != State::idle) return 1;
  if (!capture::start_from_environment("cuda")) {
    state = State::off;
    return 1;
  }
  window::is_open();  // so that the capture shows its windows even if no work follows
  if (is_cupti_wanted_by_other) {
    state = State::deferred;
    warn_of_gap();
  } else {
    start();
  }
  return 1;
}

// Stores the work that has finished, for a process that is about to skip its exit handlers.
extern "C" void accelkit_cuda_flush() {
  if (getpid() == recording_pid) flush_finished_work();
  capture::finish();
}

// Gives CUPTI to another profiler in this process. May be called before CUDA has started.
extern "C" void accelkit_cuda_yield() {
  const Lock lock(mutex);
  is_cupti_wanted_by_other = true;
  if (state != State::recording) return;
  end_session();
  state = State::yielded;
  warn_of_gap();
}

// Takes CUPTI back, if that profiler has unsubscribed from it. If not, the gap goes on.
extern "C" void accelkit_cuda_resume() {
  const Lock lock(mutex);
  is_cupti_wanted_by_other = false;
  if (state == State::deferred) {
    start();
    if (state == State::recording) enable_unified_memory();
  } else if (state == State::yielded && restart_session()) {
    state = State::recording;
  } else {
    return;
  }
  if (state == State::recording) warn("CUDA work is recorded again after that profiler stopped.");
}

#pragma GCC visibility pop

}  // namespace accelkit::cuda
