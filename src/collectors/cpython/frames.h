// Walks a thread's chain of frames, without the interpreter's lock.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "collectors/cpython/layout.h"
#include "collectors/own_memory.h"

namespace accelkit::cpython {

// Deeper stacks lose their outermost frames. Python's own default limit is 1000.
inline constexpr size_t max_depth = 1024;

struct RawFrame {
  uintptr_t code;
  uintptr_t instruction;  // as the frame has it, with the lowest bit set in a generator
  uintptr_t first_local;  // arbitrary if the code has no arguments
};
inline constexpr uintptr_t in_generator = 1;

// A thread's own frames cannot change while it walks them, so it reads them directly.
struct DirectMemory {
  static const void* at(uintptr_t address, size_t /*bytes*/) { return pointer_to(address); }
};

// Another thread's frames may be freed at any moment, so they are copied by the kernel. Most lie
// side by side, which makes a page at a time quickest.
class CopiedMemory {
 public:
  // Returns null if the address is not mapped. The copy lasts until the next call.
  const void* at(uintptr_t address, size_t bytes) {
    if (address < start_ || address + bytes > end_ || address + bytes < address) {
      start_ = address / page_bytes * page_bytes;
      end_ = std::max(start_ + page_bytes, address + bytes);
      if (end_ - start_ > page_bytes) start_ = address;
      if (!read_safely(start_, copy_, end_ - start_)) {
        forget();
        return nullptr;
      }
    }
    return copy_ + (address - start_);
  }

  void forget() { start_ = end_ = 0; }

 private:
  static constexpr size_t page_bytes = 4096;
  uintptr_t start_ = 0;
  uintptr_t end_ = 0;
  char copy_[page_bytes];
};

// Returns 0 if the word cannot be read.
template <class Memory>
uintptr_t word_at(Memory& memory, uintptr_t address) {
  const void* word = memory.at(address, sizeof(uintptr_t));
  return word != nullptr ? field_at(word, 0) : 0;
}

// Returns 0 if the thread runs no Python code.
template <class Memory>
uintptr_t innermost_frame(Memory& memory, uintptr_t thread_state) {
  const uintptr_t frame = word_at(memory, thread_state + layout.thread.frame);
  if (frame == 0 || layout.thread.frame_in_cframe == absent) return frame;
  return word_at(memory, frame + layout.thread.frame_in_cframe);
}

// In 3.10 it is counted from the start of the code, and in bytes like the later releases' pointers.
inline uintptr_t instruction_of(const void* frame) {
  if (layout.code.instructions != absent) return field_at(frame, layout.frame.instruction);
  return field_at<int32_t>(frame, layout.frame.instruction) * intptr_t{instruction_bytes};
}

inline uint8_t owner_of(const void* frame) {
  if (layout.frame.owner != absent) return field_at<uint8_t>(frame, layout.frame.owner);
  return field_at(frame, frame_generator) != 0 ? owned_by_generator : 0;
}

// In 3.10 a frame loses its caller when it returns, and the function's next call uses it again.
inline bool has_lost_its_caller(const void* frame) {
  return layout.frame.owner == absent && field_at(frame, layout.frame.previous) == 0 &&
         field_at<int8_t>(frame, frame_state) != state_executing;
}

// Fills the end of the buffer, and returns those frames from the outermost in. It returns none if
// the chain leads to memory that is not mapped, or to a frame that has ended meanwhile.
template <class Memory>
std::span<const RawFrame> walk(Memory& memory, uintptr_t address,
                               std::span<RawFrame, max_depth> buffer) {
  const auto offsets = layout.frame;
  RawFrame* const end = buffer.data() + max_depth;
  RawFrame* first = end;
  // A chain that changes while it is read may have a cycle.
  for (size_t steps = 0; address != 0 && first != buffer.data() && steps < 2 * max_depth; ++steps) {
    const void* frame = memory.at(address, offsets.locals + sizeof(uintptr_t));
    if (frame == nullptr) return {};
    if (std::is_same_v<Memory, CopiedMemory> && has_lost_its_caller(frame)) return {};
    address = field_at(frame, offsets.previous);
    const uint8_t owner = owner_of(frame);
    if (owner >= first_owner_without_code) continue;
    *--first = {field_at(frame, offsets.code) & ~reference_tag_bits,
                instruction_of(frame) | (owner == owned_by_generator ? in_generator : 0),
                field_at(frame, offsets.locals) & ~reference_tag_bits};
  }
  return {first, end};
}

}  // namespace accelkit::cpython
