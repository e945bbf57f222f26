#include "tune/verify/window.h"

#include <algorithm>

namespace accelkit::tune::verify {

Window::Window(const Tensor& tensor) : tensor_(tensor), width_(type().bytes) {}

// What is streamed should stay in the second-level cache. A column-major file is gathered in
// larger pieces, since only a piece of many rows uses the whole of each cache line.
void Window::move_to(uint64_t first) {
  const uint64_t most =
      tensor_.is_column_major() ? least_task_length + 2 * block_length : 32 * block_length;
  first_ = first;
  length_ = std::min(most, end_ - first);
  bytes_.resize(std::max(bytes_.size(), length_ * width_));
  tensor_.read(std::min(first / tensor_.type().parts, tensor_.count()),
               std::span(bytes_).first(length_ * width_));
}

}  // namespace accelkit::tune::verify
