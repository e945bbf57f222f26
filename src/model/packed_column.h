#pragma once

#include <memory>
#include <span>

#include "model/stored_bytes.h"

namespace accelkit {

// A few thousand numbers, stored as distances from their minimum in 0, 1, 2, 4 or 8 bytes each.
// A column that has one value throughout, as a device or a process often does, takes no room.
// Copies share their bytes.
class PackedColumn {
 public:
  explicit PackedColumn(std::span<const int64_t> values);
  explicit PackedColumn(std::span<const uint32_t> values);

  // Fills `values` with the numbers from position `first` on.
  void unpack(size_t first, std::span<int64_t> values) const;
  void unpack(size_t first, std::span<uint32_t> values) const;

  // The extremes leave out no_value. If there is nothing else, min() is greater than max().
  [[nodiscard]] int64_t min() const { return min_; }
  [[nodiscard]] int64_t max() const { return max_; }

  [[nodiscard]] bool has_unknown() const { return has_unknown_; }

  // Adds to every number. None may be no_value.
  void shift(int64_t distance);

 private:
  template <class Number>
  void pack(std::span<const Number> values);
  template <class Number>
  void unpack_as(size_t first, std::span<Number> values) const;

  int64_t min_ = 0;
  int64_t max_ = 0;
  uint8_t width_ = 0;
  bool has_unknown_ = false;  // The greatest code of the width then stands for no_value.
  std::shared_ptr<const StoredBytes> codes_;
};

}  // namespace accelkit
