#include "collectors/torch/range.h"

#include <algorithm>
#include <cstdlib>

#include "capture/writer.h"
#include "collectors/window/window.h"

namespace accelkit::torch {
namespace {

using capture::now;
using capture::write;

constexpr const char* domain = "PyTorch";

constinit std::atomic<uint64_t> last_detached_id = 0;

}  // namespace

constinit thread_local Range::Stack Range::this_thread{};

bool Range::Stack::contains(const Range* range) const {
  const Range* open = top;
  while (open != nullptr && open != range) open = open->below_;
  return open != nullptr;
}

void Range::Stack::pop(int64_t time) {
  last_time = std::max(last_time, time);
  write(capture::RangePopRecord{last_time, capture::name_id(domain)});
  Range* range = top;
  top = range->below_;
  range->release();
}

// Only a range's own thread can write its pop.
void Range::Stack::pop_those_ended_elsewhere() {
  while (top != nullptr && top->ended_elsewhere_at_ != 0) pop(top->ended_elsewhere_at_);
}

Range* Range::make(const char* text) {
  const bool is_trigger = window::is_trigger_range(domain, text);
  if (!is_trigger && !window::is_open()) return nullptr;
  void* memory = malloc(sizeof(Range));
  if (memory == nullptr) {
    write(capture::LossRecord{1}, "there was no memory for PyTorch's ranges");
    return nullptr;
  }
  if (is_trigger) window::hold();
  auto* range = new (memory) Range;
  range->holds_window_ = is_trigger;
  if (!is_trigger || window::is_open()) return range;
  // --delay or --duration rules this one out.
  window::let_go();
  range->release();
  return nullptr;
}

Range* Range::begin_nested(const char* text) {
  Stack& stack = this_thread;
  stack.pop_those_ended_elsewhere();
  Range* range = make(text);
  if (range == nullptr) return nullptr;
  range->owners_.store(2, std::memory_order_relaxed);
  range->below_ = stack.top;
  stack.top = range;
  stack.last_time = now();
  write(capture::RangePushRecord{stack.last_time, capture::name_id(domain)}, text);
  return range;
}

Range* Range::begin_detached(const char* text) {
  Range* range = make(text);
  if (range == nullptr) return nullptr;
  range->detached_id_ = ++last_detached_id;
  write(capture::RangeStartRecord{now(), capture::name_id(domain), range->detached_id_}, text);
  return range;
}

void Range::end() {
  const int64_t time = now();
  Stack& stack = this_thread;
  if (detached_id_ != 0) {
    write(capture::RangeEndRecord{time, detached_id_});
  } else if (stack.contains(this)) {
    stack.pop_those_ended_elsewhere();
    const Range* const new_top = below_;
    while (stack.top != new_top) stack.pop(time);
  } else {
    ended_elsewhere_at_ = time;
  }
  if (holds_window_) window::let_go();
}

void Range::release() {
  if (--owners_ == 0) free(this);
}

}  // namespace accelkit::torch
