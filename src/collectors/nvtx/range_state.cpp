#include "collectors/nvtx/range_state.h"

#include <iterator>

#include "collectors/window/window.h"

namespace accelkit::nvtx {
namespace {

// Ranges nested deeper, or in more domains at once, count as recorded.
struct Stack {
  const char* domain;
  uint32_t depth;
  uint8_t states[244];
};
constinit thread_local Stack stacks[16]{};

Stack* stack_of(const char* domain) {
  Stack* unused = nullptr;
  for (Stack& stack : stacks) {
    if (stack.depth > 0 && stack.domain == domain) return &stack;
    if (stack.depth == 0 && unused == nullptr) unused = &stack;
  }
  if (unused != nullptr) unused->domain = domain;
  return unused;
}

}  // namespace

RangeState begin_range(const char* domain, const char* text) {
  if (!window::is_limited()) return {};
  const bool holds_window = window::is_trigger_range(domain, text);
  if (holds_window) window::hold();
  return {window::is_open(), holds_window};
}

void push_state(const char* domain, RangeState state) {
  Stack* stack = window::is_limited() ? stack_of(domain) : nullptr;
  if (stack == nullptr) return;
  if (stack->depth < std::size(stack->states)) stack->states[stack->depth] = state.bits();
  ++stack->depth;
}

RangeState pop_state(const char* domain) {
  Stack* stack = window::is_limited() ? stack_of(domain) : nullptr;
  if (stack == nullptr || stack->depth == 0) return {};
  --stack->depth;
  return stack->depth < std::size(stack->states)
             ? RangeState::from_bits(stack->states[stack->depth])
             : RangeState{};
}

}  // namespace accelkit::nvtx
