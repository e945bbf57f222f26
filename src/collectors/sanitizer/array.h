#pragma once

#include <algorithm>
#include <cstdlib>
#include <span>
#include <type_traits>

namespace accelkit::sanitizer {

// std::vector needs the C++ runtime, and throws when there is no memory.
template <class Item>
class Array {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  constexpr Array() = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { free(items_); }

  // New items have no value yet. Both return false if there is no memory.
  [[nodiscard]] bool resize(size_t size) {
    if (size > room_) {
      const size_t room = std::max(size, 2 * room_);
      void* memory = reallocarray(items_, room, sizeof(Item));
      if (memory == nullptr) return false;
      items_ = static_cast<Item*>(memory);
      room_ = room;
    }
    size_ = size;
    return true;
  }

  [[nodiscard]] bool add(const Item& item) {
    if (!resize(size_ + 1)) return false;
    items_[size_ - 1] = item;
    return true;
  }

  void clear() { size_ = 0; }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Item* begin() const { return items_; }
  Item* end() const { return items_ + size_; }
  Item& operator[](size_t index) const { return items_[index]; }

 private:
  Item* items_ = nullptr;
  size_t size_ = 0;
  size_t room_ = 0;
};

}  // namespace accelkit::sanitizer
