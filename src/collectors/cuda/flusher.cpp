#include "collectors/cuda/flusher.h"

#include <pthread.h>
#include <semaphore.h>

#include <atomic>

#include "capture/thread.h"
#include "collectors/cuda/buffers.h"
#include "collectors/warning.h"
#include "collectors/window/window.h"

namespace accelkit::cuda {
namespace {

constexpr int64_t second = 1'000'000'000;
constexpr int64_t flush_interval = second / 10;
constexpr int64_t patience = 5 * second;
constexpr timespec poll_interval{0, 200'000};

enum class Order { go_on, flush_and_stop, stop };

// There is no lock, since exit() in a signal handler may interrupt a thread that would hold it.
sem_t wake_up;
constinit std::atomic<bool> is_running = false;
constinit std::atomic<Order> order = Order::go_on;
constinit std::atomic<uint64_t> requests = 0;
constinit std::atomic<uint64_t> requests_served = 0;

void sleep_until_due() {
  const int64_t due = capture::now(CLOCK_REALTIME) + flush_interval;
  const timespec deadline{due / second, due % second};
  sem_timedwait(&wake_up, &deadline);  // sem_clockwait() needs glibc 2.30
}

void* flush_on_a_timer(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "accelkit-cuda");
  for (Order current = Order::go_on; current == Order::go_on;) {
    sleep_until_due();
    const uint64_t serving = requests;
    current = order;
    window::is_open();  // learns of a start or stop from outside before the records are judged
    if (current == Order::flush_and_stop) flush_buffers(Flush::everything);
    if (current == Order::go_on)
      flush_buffers(serving > requests_served ? Flush::thorough : Flush::routine);
    requests_served = serving;
  }
  is_running = false;
  return nullptr;
}

template <class Condition>
void wake_and_wait(Condition is_done) {
  wake_flusher();
  const int64_t deadline = capture::now() + patience;
  while (is_running && !is_done()) {
    if (capture::now() > deadline)
      return warn<of_loss>(
          "The last CUDA records may be missing: CUPTI did not hand them over in time.");
    nanosleep(&poll_interval, nullptr);
  }
}

}  // namespace

bool start_flusher() {
  if (is_running) return false;
  sem_init(&wake_up, 0, 0);
  order = Order::go_on;
  is_running = true;
  if (capture::start_thread(flush_on_a_timer)) return true;
  is_running = false;
  return false;
}

void wake_flusher() {
  if (is_running) sem_post(&wake_up);
}

void flush_finished_work() {
  const uint64_t request = ++requests;
  wake_and_wait([&] { return requests_served >= request; });
}

void flush_everything_and_stop() {
  Order expected = Order::go_on;
  if (order.compare_exchange_strong(expected, Order::flush_and_stop))
    wake_and_wait([] { return false; });
}

void stop_flusher() {
  order = Order::stop;
  wake_flusher();
}

}  // namespace accelkit::cuda
