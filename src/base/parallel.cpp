#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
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

// Runs work(0) on this thread, and work(1) and so on wherever a CPU is idle. It must not throw.
void run_on_idle_cpus(size_t most_workers, const std::function<void(size_t)>& work) {
  std::vector<std::jthread> helpers;
  for (size_t worker = 1; worker < std::min(most_workers, worker_count()); ++worker) {
    if (!reserve_helper()) break;
    try {
      helpers.emplace_back([&work, worker] {
        work(worker);
        --busy_helpers;
      });
    } catch (const std::system_error&) {
      --busy_helpers;
      break;  // Login nodes cap threads. Those that did start share the tasks.
    }
  }
  work(0);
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
    try {
      for (size_t task = next++; task < tasks && !failed; task = next++) body(task, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

struct Turn::Queue {
  void wait_for(size_t task) {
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
    while (!queue.has_failed) {
      const size_t task = next++;
      if (task >= tasks) return;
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
    }
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace accelkit
