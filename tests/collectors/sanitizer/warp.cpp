#include "warp.h"

#include <sched.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace {

constexpr uint32_t lane_count = 32;
using Values = std::array<uint64_t, lane_count>;

enum class Meeting { none, match, ballot, shuffle, barrier };

struct Thread {
  ucontext_t context;
  Meeting meeting = Meeting::none;
  uint32_t meets = 0;
  Values heard;
  std::array<char, 1 << 16> stack;
};

struct Warp {
  ucontext_t scheduler{};
  std::array<Thread, lane_count> threads;
  Values said{};
  const std::function<void()>* body;
  uint64_t grid;
  uint32_t entered;
  uint32_t running;
  uint32_t lane;
};

thread_local Warp* warp = nullptr;

void require(bool holds, const char* problem) {
  if (holds) return;
  fprintf(stderr, "warp: %s\n", problem);
  abort();
}

bool has(uint32_t lanes, uint32_t lane) {
  return (lanes >> lane & 1) != 0;
}

template <class Condition>
uint32_t those_of(uint32_t lanes, Condition holds) {
  uint32_t found = 0;
  for (uint32_t lane = 0; lane < lane_count; ++lane) {
    if (has(lanes, lane) && holds(lane)) found |= 1U << lane;
  }
  return found;
}

void give_way() {
  swapcontext(&warp->threads[warp->lane].context, &warp->scheduler);
}

// What each of the lanes passed. The last to come ends the meeting.
const Values& meet(Meeting meeting, uint32_t lanes, uint64_t value) {
  require(has(lanes, warp->lane), "a thread is not in its own mask");
  auto& threads = warp->threads;
  Thread& own = threads[warp->lane];
  own.meeting = meeting;
  own.meets = lanes;
  warp->said[warp->lane] = value;
  const auto waits = [&](uint32_t lane) {
    return threads[lane].meeting == meeting && threads[lane].meets == lanes;
  };
  if (those_of(lanes, waits) != lanes) {
    give_way();
    return own.heard;
  }
  for (uint32_t lane = 0; lane < lane_count; ++lane) {
    if (!has(lanes, lane)) continue;
    threads[lane].heard = warp->said;
    threads[lane].meeting = Meeting::none;
  }
  return own.heard;
}

void run_thread() {
  (*warp->body)();
  warp->running &= ~(1U << warp->lane);
}

void prepare(Thread& thread) {
  getcontext(&thread.context);
  thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
  thread.context.uc_link = &warp->scheduler;
  makecontext(&thread.context, run_thread, 0);
}

void resume(uint32_t warp_number, uint32_t lane) {
  constexpr uint32_t warps_in_block = blockDim.x * blockDim.y * blockDim.z / lane_count;
  const auto place = [](uint32_t index, Dimensions size) {
    return Dimensions{index % size.x, index / size.x % size.y, index / size.x / size.y};
  };
  blockIdx = place(warp_number / warps_in_block, gridDim);
  threadIdx = place(warp_number % warps_in_block * lane_count + lane, blockDim);
  warp->lane = lane;
  swapcontext(&warp->scheduler, &warp->threads[lane].context);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names
uint32_t __activemask() {
  return warp->entered;
}

uint32_t __match_any_sync(uint32_t lanes, unsigned long long value) {
  const Values& values = meet(Meeting::match, lanes, value);
  return those_of(lanes, [&](uint32_t lane) { return values[lane] == value; });
}

uint32_t __ballot_sync(uint32_t lanes, bool vote) {
  const Values& votes = meet(Meeting::ballot, lanes, vote ? 1 : 0);
  return those_of(lanes, [&](uint32_t lane) { return votes[lane] != 0; });
}

unsigned long long __shfl_sync(uint32_t lanes, unsigned long long value, int source_lane) {
  require(has(lanes, source_lane), "a shuffle reads a thread outside its mask");
  return meet(Meeting::shuffle, lanes, value)[source_lane];
}

void __syncwarp(uint32_t lanes) {
  meet(Meeting::barrier, lanes, 0);
}

void __nanosleep(uint32_t /*nanoseconds*/) {
  sched_yield();
  give_way();
}

void __threadfence() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  give_way();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

uint32_t own_lane() {
  return warp->lane;
}

uint64_t own_grid() {
  return warp->grid;
}

void run_warp(uint64_t grid, uint32_t warp_number, uint32_t lanes,
              const std::function<void()>& body) {
  const auto own = std::make_unique_for_overwrite<Warp>();
  warp = own.get();
  warp->body = &body;
  warp->grid = grid;
  warp->entered = warp->running = lanes;
  for (uint32_t lane = 0; lane < lane_count; ++lane) {
    if (has(lanes, lane)) prepare(warp->threads[lane]);
  }
  while (warp->running != 0) {
    const uint32_t ready = those_of(
        warp->running, [](uint32_t lane) { return warp->threads[lane].meeting == Meeting::none; });
    require(ready != 0, "threads wait for others that never come");
    for (uint32_t lane = 0; lane < lane_count; ++lane) {
      if (has(ready, lane)) resume(warp_number, lane);
    }
  }
}
