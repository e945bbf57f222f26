#pragma once

#include <search.h>

#include <cstdint>
#include <cstdlib>
#include <new>

namespace accelkit {

// For device addresses and ids.
inline const void* key_of(uint64_t number) {
  return reinterpret_cast<const void*>(number);  // NOLINT(performance-no-int-to-ptr): only a key
}

// Values by ranges of addresses that do not overlap; a handle is a range of one byte. It is built
// on the C library's tree, since std::map needs the C++ runtime. The caller locks.
template <class Value>
class AddressMap {
 public:
  // The value of a range that holds any of the bytes, or null. It does not move until it is erased.
  Value* find(const void* address, size_t bytes = 1) const {
    const Range key = range_of(address, bytes);
    void* node = tfind(&key, &root_, compare);
    return node == nullptr ? nullptr : &(*static_cast<Entry**>(node))->value;
  }

  // As find(), but adds a default value if there is none. Null only if there is no memory.
  Value* find_or_add(const void* address, size_t bytes = 1) {
    if (Value* known = find(address)) return known;
    void* memory = malloc(sizeof(Entry));
    if (memory == nullptr) return nullptr;
    auto* entry = new (memory) Entry{range_of(address, bytes), {}};
    void* node = tsearch(entry, &root_, compare);
    if (node != nullptr && *static_cast<Entry**>(node) == entry) return &entry->value;
    free(entry);
    return nullptr;
  }

  void erase(const void* address) {
    const Range key = range_of(address, 1);
    if (void* node = tfind(&key, &root_, compare)) {
      Entry* entry = *static_cast<Entry**>(node);
      tdelete(&key, &root_, compare);
      free(entry);
    }
  }

  // In order of address. `visit` must not add or erase.
  template <class Visit>
  void for_each(Visit visit) const {
    static constinit thread_local Visit* current = nullptr;  // twalk_r() needs glibc 2.30
    current = &visit;
    twalk(root_, [](const void* node, VISIT order, int /*depth*/) {
      if (order == postorder || order == leaf)
        (*current)((*static_cast<Entry* const*>(node))->value);
    });
  }

 private:
  struct Range {
    uintptr_t begin;
    uintptr_t end;
  };
  struct Entry {
    Range range;
    Value value;
  };

  static Range range_of(const void* address, size_t bytes) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    return {begin, begin + bytes};
  }

  static int compare(const void* left, const void* right) {
    const auto& a = *static_cast<const Range*>(left);
    const auto& b = *static_cast<const Range*>(right);
    return static_cast<int>(a.begin >= b.end) - static_cast<int>(a.end <= b.begin);
  }

  void* root_ = nullptr;
};

}  // namespace accelkit
