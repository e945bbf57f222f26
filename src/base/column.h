#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <vector>

namespace accelkit {

// Stands for a number that was not observed. Not observed is not zero.
inline constexpr int64_t no_value = std::numeric_limits<int64_t>::min();

void* allocate_column(size_t bytes);
void free_column(void* memory, size_t bytes) noexcept;

// With millions of rows, zeroing and page faults cost as much as the arithmetic. This allocator
// leaves new elements unset and puts large blocks on huge pages.
template <class T>
struct ColumnAllocator {
  using value_type = T;

  ColumnAllocator() = default;
  template <class U>
  explicit ColumnAllocator(const ColumnAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_column(count * sizeof(T))); }
  void deallocate(T* memory, size_t count) noexcept { free_column(memory, count * sizeof(T)); }
  void construct(T* element) { ::new (element) T; }
  bool operator==(const ColumnAllocator&) const = default;
};

// A vector for one value per event. resize(n) does not initialise the elements that it adds.
template <class T>
using Column = std::vector<T, ColumnAllocator<T>>;

}  // namespace accelkit
