#include "collectors/opencl/regions.h"

#include "capture/format.h"
#include "collectors/address_map.h"
#include "collectors/lock.h"

namespace accelkit::opencl {
namespace {

// One address may be mapped several times over. If the sizes differ, an unmap's is not known.
struct Mapping {
  uint64_t bytes = 0;
  uint32_t times = 0;
};

struct Regions {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  AddressMap<size_t> shared_memory;
  AddressMap<Mapping> mappings;
};
constinit Regions regions;

[[gnu::constructor]] void forget_regions_on_fork() {
  pthread_atfork(nullptr, nullptr, [] { regions = {}; });
}

}  // namespace

void remember_shared_memory(const void* address, size_t bytes) {
  const Lock lock(regions.mutex);
  if (size_t* size = regions.shared_memory.find_or_add(address, bytes)) *size = bytes;
}

void forget_shared_memory(const void* address) {
  const Lock lock(regions.mutex);
  regions.shared_memory.erase(address);
}

size_t shared_memory_bytes(const void* address) {
  const Lock lock(regions.mutex);
  const size_t* size = regions.shared_memory.find(address);
  return size != nullptr ? *size : 0;
}

void remember_mapping(const void* address, uint64_t bytes) {
  const Lock lock(regions.mutex);
  if (Mapping* mapping = regions.mappings.find_or_add(address)) {
    const bool agrees = mapping->times++ == 0 || mapping->bytes == bytes;
    mapping->bytes = agrees ? bytes : capture::unknown_bytes;
  }
}

uint64_t take_mapping(const void* address) {
  const Lock lock(regions.mutex);
  Mapping* mapping = regions.mappings.find(address);
  if (mapping == nullptr) return capture::unknown_bytes;
  const uint64_t bytes = mapping->bytes;
  if (--mapping->times == 0) regions.mappings.erase(address);
  return bytes;
}

}  // namespace accelkit::opencl
