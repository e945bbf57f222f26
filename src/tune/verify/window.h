#pragma once

#include <vector>

#include "tune/verify/tensor.h"

namespace accelkit::tune::verify {

// One thread scans a multiple of this many real numbers at a time.
inline constexpr uint64_t least_task_length = 1024 * block_length;

// Reads a tensor block by block, through a buffer. Indexes count real numbers, so that a complex
// element has two. Past the tensor's end there are zeros.
class Window {
 public:
  explicit Window(const Tensor& tensor);

  [[nodiscard]] ElementType type() const { return tensor_.type().part(); }

  // Promises that nothing from this index on will be asked for, so that it is not read.
  void set_end(uint64_t end) { end_ = end; }

  // Returns the block that starts at this index, as it is stored. It is valid until the next call.
  const char* block_at(uint64_t index) {
    if (index < first_ || index >= first_ + length_) move_to(index);
    return &bytes_[(index - first_) * width_];
  }

 private:
  void move_to(uint64_t first);

  const Tensor& tensor_;
  size_t width_;
  std::vector<char> bytes_;
  uint64_t first_ = 0;
  uint64_t length_ = 0;
  uint64_t end_ = 0;
};

}  // namespace accelkit::tune::verify
