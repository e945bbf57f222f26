#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/column.h"

namespace accelkit {

// Bytes that never change. They stay in memory while all such bytes fit memory_budget(), and go to
// a temporary file otherwise. The file has no name, so nothing is left behind after a kill.
class StoredBytes {
 public:
  // Throws Error if the temporary file cannot be written.
  explicit StoredBytes(Column<std::byte> bytes);
  StoredBytes(const StoredBytes&) = delete;
  StoredBytes& operator=(const StoredBytes&) = delete;
  ~StoredBytes();

  // Returns a part of the bytes, which lasts until this thread reads again.
  [[nodiscard]] const std::byte* read(size_t offset, size_t size) const;

 private:
  Column<std::byte> in_memory_;
  size_t size_;
  uint64_t file_offset_ = 0;
};

}  // namespace accelkit
