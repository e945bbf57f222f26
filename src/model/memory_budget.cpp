#include "model/memory_budget.h"

#include <algorithm>

#include "base/environment.h"
#include "base/error.h"
#include "base/units.h"

namespace accelkit {
namespace {

size_t& budget() {
  static size_t bytes = [] {
    try {
      return parse_bytes(variable("ACCELKIT_MEMORY").value_or("256MB"));
    } catch (const UsageError& error) {
      throw UsageError("ACCELKIT_MEMORY: {}", error.what());
    }
  }();
  return bytes;
}

}  // namespace

size_t memory_budget() {
  return budget();
}

void set_memory_budget(size_t bytes) {
  budget() = bytes;
}

size_t slice_events() {
  // Up to 16 slices are unpacked at once, and an event takes up to 128 bytes with its joins.
  constexpr size_t bytes_for_each_event = size_t{16} * 128;
  return std::clamp<size_t>(memory_budget() / bytes_for_each_event, 4, 1 << 16);
}

}  // namespace accelkit
