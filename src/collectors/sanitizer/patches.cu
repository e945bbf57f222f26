// The functions that the Sanitizer API calls on the device, before each access to global memory.
// modules.cpp names them. None may return an error, which would end the warp.
#include <sanitizer_patching.h>

#include <type_traits>

#include "collectors/sanitizer/counting.h"

namespace accelkit::sanitizer {
namespace {

using capture::AccessKind;

// From later headers than ours: an atomic whose old value is not returned.
constexpr uint32_t write_only_atomic_flag = 1 << 8;

ACCELKIT_DEVICE AccessKind kind_of(uint32_t flags) {
  const bool reads = (flags & SANITIZER_MEMORY_DEVICE_FLAG_READ) != 0;
  const bool writes = (flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) != 0;
  if ((reads && writes) || (flags & write_only_atomic_flag) != 0) return AccessKind::atomic;
  return writes ? AccessKind::store : AccessKind::load;
}

// The low half of `size` counts 16-byte units; the high half may hold a mask.
ACCELKIT_DEVICE SanitizerPatchResult count_bulk(void* tally, uint64_t instruction, uint64_t address,
                                                uint32_t size, AccessKind kind) {
  count_bulk_copy(static_cast<const Tally*>(tally),
                  {instruction, address, (size & 0xffff) * 16, kind});
  return SANITIZER_PATCH_SUCCESS;
}

}  // namespace

#define ACCELKIT_PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

ACCELKIT_PATCH accelkit_access(void* tally, uint64_t instruction, void* address, uint32_t bytes,
                               uint32_t flags, const void* /*value*/) {
  const bool is_prefetch = (flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) != 0;
  count_access(static_cast<const Tally*>(tally), {instruction, reinterpret_cast<uint64_t>(address),
                                                  is_prefetch ? 0 : bytes, kind_of(flags)});
  return SANITIZER_PATCH_SUCCESS;
}

// With no source, it only fills shared memory with zeros.
ACCELKIT_PATCH accelkit_async_copy(void* tally, uint64_t instruction, void* source,
                                   uint32_t /*target*/, uint32_t bytes) {
  count_access(static_cast<const Tally*>(tally), {instruction, reinterpret_cast<uint64_t>(source),
                                                  source == nullptr ? 0 : bytes, AccessKind::load});
  return SANITIZER_PATCH_SUCCESS;
}

ACCELKIT_PATCH accelkit_bulk_load(void* tally, uint64_t instruction, uint64_t source,
                                  uint32_t /*target*/, uint32_t /*barrier*/, uint32_t size,
                                  uint32_t /*is_multicast*/) {
  return count_bulk(tally, instruction, source, size, AccessKind::load);
}

ACCELKIT_PATCH accelkit_bulk_store(void* tally, uint64_t instruction, uint64_t target,
                                   uint32_t /*source*/, uint32_t size) {
  return count_bulk(tally, instruction, target, size, AccessKind::store);
}

ACCELKIT_PATCH accelkit_bulk_reduction(void* tally, uint64_t instruction, uint64_t target,
                                       uint32_t /*source*/, uint32_t size) {
  return count_bulk(tally, instruction, target, size, AccessKind::atomic);
}

// Nothing checks a patch's parameters when it is inserted. Later releases add one to some, which
// does no harm.
template <class... Ours, class... Theirs>
constexpr bool fits(SanitizerPatchResult (*)(Ours...), SanitizerPatchResult (*)(Theirs...)) {
  return std::is_same_v<void(Ours...), void(Theirs...)> ||
         std::is_same_v<void(Ours..., uint32_t), void(Theirs...)>;
}
static_assert(fits(decltype(&accelkit_access){}, SanitizerCallbackMemoryAccess{}));
static_assert(fits(decltype(&accelkit_async_copy){}, SanitizerCallbackMemcpyAsync{}));
static_assert(fits(decltype(&accelkit_bulk_load){}, SanitizerCallbackBulkCopyGlobalToShared{}));
#if CUDA_VERSION >= 12090
static_assert(fits(decltype(&accelkit_bulk_store){}, SanitizerCallbackBulkCopySharedToGlobal{}));
static_assert(fits(decltype(&accelkit_bulk_reduction){},
                   SanitizerCallbackBulkReductionSharedToGlobal{}));
#endif

}  // namespace accelkit::sanitizer
