#include "collectors/cuda/launches.h"

#include <atomic>
#include <iterator>

#include "capture/thread.h"

namespace accelkit::cuda {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

struct Entry {
  std::atomic<uint32_t> correlation;
  std::atomic<bool> is_finished;
  std::atomic<int64_t> time;
  std::atomic<capture::StackId> stack;
  std::atomic<int32_t> tid;
};

// Every call takes a correlation, and a stream holds about a thousand unfinished launches.
constinit Entry entries[1 << 16]{};
constinit thread_local int32_t own_tid = 0;

Entry& place_of(uint32_t correlation) {
  return entries[correlation % std::size(entries)];
}

Entry* find(uint32_t correlation) {
  Entry& entry = place_of(correlation);
  return entry.correlation == correlation ? &entry : nullptr;
}

}  // namespace

void remember_launch(uint32_t correlation, int64_t time, capture::StackId stack) {
  if (own_tid == 0) own_tid = capture::own_thread_id();
  Entry& entry = place_of(correlation);
  entry.is_finished.store(false, relaxed);
  entry.time.store(time, relaxed);
  entry.stack.store(stack, relaxed);
  entry.tid.store(own_tid, relaxed);
  entry.correlation.store(correlation, std::memory_order_release);
}

Launch find_launch(uint32_t correlation) {
  const Entry* entry = find(correlation);
  return entry != nullptr ? Launch{entry->time, entry->stack, entry->tid} : Launch{};
}

void finish_launch(uint32_t correlation) {
  if (Entry* entry = find(correlation)) entry->is_finished.store(true, relaxed);
}

bool has_finished(uint32_t correlation) {
  const Entry* entry = find(correlation);
  return entry == nullptr || entry->is_finished;
}

}  // namespace accelkit::cuda
