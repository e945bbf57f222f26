#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace accelkit {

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
  const auto work = [&](size_t worker) {
    try {
      for (size_t task = next++; task < tasks && !failed; task = next++) body(task, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  std::vector<std::jthread> threads;
  for (size_t worker = 1; worker < std::min(tasks, worker_count()); ++worker) {
    try {
      threads.emplace_back(work, worker);
    } catch (const std::system_error&) {
      break;  // Login nodes cap threads. Those that did start share the tasks.
    }
  }
  work(0);
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace accelkit
