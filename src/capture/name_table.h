#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

#include "capture/format.h"

namespace accelkit::capture {

// Names and their ids. Any thread may find() at any time without a lock, because nothing is ever
// moved or freed; add() is for one thread at a time.
class NameTable {
 public:
  // 0 if the name is not there.
  [[nodiscard]] NameId find(std::string_view name) const;

  // Returns the new id, or 0 if there is no memory.
  NameId add(std::string_view name);

  // Like find(), this needs no lock. The order is arbitrary.
  void for_each(void (*visit)(NameId id, std::string_view name)) const;

 private:
  struct Entry;
  struct Slots;
  static void insert(Slots& slots, Entry* entry);
  bool grow();

  std::atomic<Slots*> slots_ = nullptr;
  NameId count_ = 0;
};

}  // namespace accelkit::capture
