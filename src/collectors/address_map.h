#pragma once

#include <search.h>

#include <cstdint>
#include <cstdlib>
#include <new>

namespace accelkit {

// Values by ranges of addresses that do not overlap; a handle is a range of one byte. It is built
// on the C library's tree, since std::map needs the C++ runtime. The caller locks.
template <class Value>
class AddressMap {
 public:
  // The value whose range holds the address, or null. It stays where it is until it is erased.
  Value* find(const void* address) const {
    const Range key = range_of(address, 1);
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
