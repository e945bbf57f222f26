#include "collectors/cuda/unified_memory.h"

#include <array>
#include <atomic>

#include "collectors/cuda/cupti_library.h"
#include "collectors/warning.h"

namespace accelkit::cuda {
namespace {

constinit std::atomic<bool> is_enabled = false;
constinit std::atomic<CUptiResult> last_result = CUPTI_ERROR_NOT_INITIALIZED;
constinit std::atomic<bool> has_warned = false;

constexpr CUpti_ActivityUnifiedMemoryCounterConfig counter(
    CUpti_ActivityUnifiedMemoryCounterKind kind) {
  return {.scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
          .kind = kind,
          .enable = 1};
}

}  // namespace

void enable_unified_memory() {
  if (is_enabled.exchange(true)) return;
  std::array counters{counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT)};
  CUptiResult result = cupti.configure_unified_memory(counters.data(), counters.size());
  if (result == CUPTI_SUCCESS) result = cupti.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  last_result = result;
  is_enabled = result == CUPTI_SUCCESS;
}

void disable_unified_memory() {
  if (is_enabled.exchange(false)) cupti.disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void note_managed_allocation() {
  if (last_result == CUPTI_SUCCESS || has_warned.exchange(true)) return;
  warn("The program uses managed memory, but its migrations and page faults are not recorded: %s.",
       name_of(last_result));
}

}  // namespace accelkit::cuda
