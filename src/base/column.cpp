#include "base/column.h"

#include <sys/mman.h>

namespace accelkit {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

}  // namespace

void* allocate_column(size_t bytes) {
  if (bytes < huge_page_bytes) return ::operator new(bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void free_column(void* memory, size_t bytes) noexcept {
  if (bytes < huge_page_bytes) {
    ::operator delete(memory);
  } else {
    munmap(memory, bytes);
  }
}

}  // namespace accelkit
