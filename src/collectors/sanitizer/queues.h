#pragma once

#include "collectors/address_map.h"
#include "collectors/lock.h"

namespace accelkit::sanitizer {

// Numbers streams from 1, in the order of their first work. The API gives only handles.
inline uint32_t queue_of(const void* stream) {
  static constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static constinit AddressMap<uint32_t> numbers;
  static constinit uint32_t count = 0;
  const Lock lock(mutex);
  uint32_t* number = numbers.find_or_add(stream);
  if (number == nullptr) return 0;
  if (*number == 0) *number = ++count;
  return *number;
}

}  // namespace accelkit::sanitizer
