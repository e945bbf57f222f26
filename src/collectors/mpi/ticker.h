// A counter that a thread of ours raises about every millisecond. Reading it costs next to nothing,
// where reading the clock costs half as much as an empty poll itself.
#pragma once

#include <atomic>
#include <cstdint>

namespace accelkit::mpi {

inline constexpr int64_t tick_nanoseconds = 1'000'000;

// It has a cache line to itself, which stays valid between ticks.
struct alignas(64) Ticks {
  std::atomic<uint64_t> count = 1;  // never 0
};
[[gnu::visibility("hidden")]] inline constinit Ticks ticks;

inline uint64_t current_tick() {
  return ticks.count.load(std::memory_order_relaxed);
}

// Returns the current tick, and makes sure that another will follow it. Returns 0 if no thread
// could be started. The thread ends soon after the last such call.
uint64_t request_next_tick();

}  // namespace accelkit::mpi
