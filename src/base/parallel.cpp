#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace accelkit {
namespace {

// Each worker of an ordered loop holds one result, so this bounds the loop's memory.
constexpr size_t most_ordered_workers = 16;

// The threads that are running tasks, besides the process's first.
std::atomic<ptrdiff_t> busy_helpers = 0;

bool reserve_helper() {
  if (++busy_helpers < static_cast<ptrdiff_t>(worker_count())) return true;
  --busy_helpers;
  return false;
}

// Lends the calling thread's CPU to other loops while it is blocked.
struct Blocked {
  Blocked() { --busy_helpers; }
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;
  ~Blocked() { ++busy_helpers; }
};

// Calls run_task(worker) until it returns false, on this thread and wherever a CPU is idle. A CPU
// that another loop frees meanwhile joins in. `run_task` must not throw.
void run_on_idle_cpus(size_t most_workers, const std::function<bool(size_t)>& run_task) {
  most_workers = std::min(most_workers, worker_count());
  std::vector<std::jthread> helpers;
  do {
    while (helpers.size() + 1 < most_workers && reserve_helper()) {
      try {
        helpers.emplace_back([&run_task, worker = helpers.size() + 1] {
          while (run_task(worker)) {
          }
          --busy_helpers;
        });
      } catch (const std::system_error&) {
        --busy_helpers;
        most_workers = 0;  // Login nodes cap threads. Those that did start share the tasks.
      }
    }
  } while (run_task(0));
  if (helpers.empty()) return;
  const Blocked blocked;
  helpers.clear();
}

// Unwinds a task whose result is no longer wanted, since an earlier task has failed.
struct Cancelled {};

}  // namespace

size_t worker_count() {
  static const size_t count = []() -> size_t {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1U, std::thread::hardware_concurrency());
  }();
  return count;
}

void parallel_for(size_t tasks, const std::function<void(size_t, size_t)>& body) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  run_on_idle_cpus(tasks, [&](size_t worker) {
    const size_t task = next++;
    if (task >= tasks || failed) return false;
    try {
      body(task, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    return next < tasks;
  });
  if (failure) std::rethrow_exception(failure);
}

struct Turn::Queue {
  void wait_for(size_t task) {
    // Most waits are shorter than the time that a sleeping thread takes to wake.
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
    while (current != task && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
    if (current == task) return;
    const Blocked blocked;
    std::unique_lock lock(mutex);
    advanced.wait(lock, [&] { return current == task; });
  }

  void advance() {
    {
      const std::lock_guard lock(mutex);
      ++current;
    }
    advanced.notify_all();
  }

  std::mutex mutex;
  std::condition_variable advanced;
  std::atomic<size_t> current = 0;  // the task whose turn it is
  std::atomic<bool> has_failed = false;
};

void Turn::wait() {
  queue_.wait_for(task_);
  if (queue_.has_failed) throw Cancelled();
}

void parallel_in_order(size_t tasks, const std::function<void(size_t, Turn&)>& body) {
  Turn::Queue queue;
  std::atomic<size_t> next = 0;
  std::exception_ptr first_failure;
  run_on_idle_cpus(std::min(tasks, most_ordered_workers), [&](size_t worker) {
    if (queue.has_failed) return false;
    const size_t task = next++;
    if (task >= tasks) return false;
    std::exception_ptr failure;
    try {
      Turn turn(queue, task, worker);
      body(task, turn);
    } catch (...) {
      failure = std::current_exception();
    }
    queue.wait_for(task);
    if (failure && !queue.has_failed.exchange(true)) first_failure = failure;
    queue.advance();
    return next < tasks;
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace accelkit
