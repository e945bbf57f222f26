// As much of CUDA as the patches use, on the CPU. A warp's threads are coroutines, which meet at
// the warp-wide functions. A meeting that would hang a GPU aborts.
#pragma once

#include <cstdint>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names
#define __device__
#define __forceinline__ inline

struct Dimensions {
  uint32_t x;
  uint32_t y;
  uint32_t z;
};

inline constexpr Dimensions gridDim{4, 2, 1 << 15};
inline constexpr Dimensions blockDim{16, 2, 2};
inline thread_local Dimensions blockIdx;
inline thread_local Dimensions threadIdx;

uint32_t __activemask();
uint32_t __match_any_sync(uint32_t lanes, unsigned long long value);
uint32_t __ballot_sync(uint32_t lanes, bool vote);
unsigned long long __shfl_sync(uint32_t lanes, unsigned long long value, int source_lane);
void __syncwarp(uint32_t lanes);
// These two let the warp's other threads run.
void __nanosleep(uint32_t nanoseconds);
void __threadfence();

inline int __popc(uint32_t bits) {
  return __builtin_popcount(bits);
}

inline int __ffs(int bits) {
  return __builtin_ffs(bits);
}

inline unsigned long long atomicAdd(unsigned long long* counter, unsigned long long amount) {
  return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

inline uint32_t atomicExch(uint32_t* word, uint32_t value) {
  return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
}

inline uint32_t atomicCAS(uint32_t* word, uint32_t expected, uint32_t value) {
  return __sync_val_compare_and_swap(word, expected, value);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

uint32_t own_lane();
uint64_t own_grid();

// Runs `body` in each of `lanes`, which enter it together.
void run_warp(uint64_t grid, uint32_t warp, uint32_t lanes, const std::function<void()>& body);
