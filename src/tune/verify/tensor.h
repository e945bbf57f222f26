#pragma once

#include <memory>
#include <span>
#include <string>

#include "tune/verify/npy.h"

namespace accelkit::tune::verify {

// A file of elements, read in row-major order however it stores them. Threads may share one.
class Tensor {
 public:
  Tensor(std::shared_ptr<const InputFile> file, Storage storage);

  [[nodiscard]] const std::string& path() const { return file_->path(); }
  [[nodiscard]] ElementType type() const { return storage_.type; }
  [[nodiscard]] uint64_t count() const { return storage_.count; }
  [[nodiscard]] const Shape& shape() const { return storage_.shape; }
  [[nodiscard]] bool is_column_major() const { return storage_.is_column_major; }

  // Returns a column-major tensor with its axes reversed, so that it is read in the order in which
  // it is stored.
  [[nodiscard]] Tensor transposed() const;

  // Returns the same bytes as a raw file of another type and length.
  [[nodiscard]] Tensor as_raw(ElementType type, uint64_t count) const;

  // Fills the buffer with little-endian elements from `first` on, and with zeros past the last.
  void read(uint64_t first, std::span<char> buffer) const;

 private:
  void gather(uint64_t first, std::span<char> buffer) const;

  std::shared_ptr<const InputFile> file_;
  Storage storage_;
  std::shared_ptr<const char> mapping_;  // Only a column-major file is mapped.
};

// Returns the coordinates of the element that comes `index`th in row-major order.
Shape coordinates_of(uint64_t index, const Shape& shape);

}  // namespace accelkit::tune::verify
