#pragma once

#include <oclgrind/Memory.h>

#include <vector>

#include "capture/format.h"

namespace accelkit::simulator {

inline constexpr uint32_t device_id = 1;

// One context's global memory. Oclgrind numbers each context's buffers from 1 and reuses the
// numbers, so each buffer gets an address of ours, which nothing else in the process ever has.
class Buffers {
 public:
  // The buffer that holds an address. All zero if there is none.
  struct Place {
    uint64_t base = 0;
    uint64_t buffer_bytes = 0;
    uint64_t offset = 0;

    [[nodiscard]] uint64_t address() const { return base + offset; }
    [[nodiscard]] bool has_room_for(uint64_t bytes) const {
      return bytes > 0 && bytes <= buffer_bytes - offset;
    }
  };

  explicit Buffers(const oclgrind::Memory* memory)
      : memory_(memory),
        offset_mask_(memory->extractOffset(~size_t{0})),
        offset_bits_(std::popcount(offset_mask_)) {}

  [[nodiscard]] bool are_in(const oclgrind::Memory* memory) const { return memory == memory_; }

  // Both write the record.
  void add(size_t address, size_t bytes, capture::Memory kind);
  void remove(size_t address);

  [[nodiscard]] Place place_of(size_t address) const {
    const size_t number = address >> offset_bits_;
    const size_t offset = address & offset_mask_;
    if (number >= starts_.size() || offset >= starts_[number].buffer_bytes) return {};
    return {starts_[number].base, starts_[number].buffer_bytes, offset};
  }

 private:
  const oclgrind::Memory* memory_;
  // Asking Oclgrind to split each address would be two calls for each access.
  size_t offset_mask_;
  int offset_bits_;
  std::vector<Place> starts_;  // by Oclgrind's number
};

}  // namespace accelkit::simulator
