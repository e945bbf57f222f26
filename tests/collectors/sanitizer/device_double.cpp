#include "device_double.h"

#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "warp.h"

#define __noinline__                        // NOLINT(bugprone-reserved-identifier)
#include "collectors/sanitizer/patches.cu"  // NOLINT(bugprone-suspicious-include)

namespace {

// Never destroyed, since the collector reads at exit.
struct Device {
  std::mutex mutex;
  std::vector<std::span<char>> memory;
  std::map<Sanitizer_StreamHandle, std::vector<std::function<void()>>> queues;
}& device = *new Device;

void protect_memory(int protection) {
  for (const std::span<char> block : device.memory)
    mprotect(block.data(), block.size(), protection);
}

SanitizerPatchResult call_patch(void* patch, void* data, uint64_t pc, const Request& request) {
  const uint64_t address = request.address + own_lane() * request.stride;
  auto* pointer = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  switch (request.instruction) {
    case SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS:
      return reinterpret_cast<SanitizerCallbackMemoryAccess>(patch)(data, pc, pointer, request.size,
                                                                    request.flags, nullptr);
    case SANITIZER_INSTRUCTION_MEMCPY_ASYNC:
      return reinterpret_cast<SanitizerCallbackMemcpyAsync>(patch)(data, pc, pointer, 64,
                                                                   request.size);
    case SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED:
      return reinterpret_cast<SanitizerCallbackBulkCopyGlobalToShared>(patch)(
          data, pc, address, 64, 8, request.size, request.size >> 16 != 0 ? 1 : 0);
    default:
      return reinterpret_cast<SanitizerCallbackBulkReductionSharedToGlobal>(patch)(
          data, pc, address, 64, request.size);
  }
}

}  // namespace

void require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "double: %s\n", rule);
  abort();
}

void* allocate_on_device(size_t bytes) {
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(block != MAP_FAILED, "the host has memory for the device's");
  memset(block, 0xab, std::min<size_t>(bytes, 1 << 23));
  mprotect(block, bytes, PROT_NONE);
  const std::lock_guard lock(device.mutex);
  device.memory.emplace_back(static_cast<char*>(block), bytes);
  return block;
}

void enqueue(Sanitizer_StreamHandle stream, std::function<void()> work) {
  const std::lock_guard lock(device.mutex);
  device.queues[stream].push_back(std::move(work));
}

void finish(Sanitizer_StreamHandle stream) {
  const std::lock_guard lock(device.mutex);
  protect_memory(PROT_READ | PROT_WRITE);
  for (const auto& work : std::exchange(device.queues[stream], {})) work();
  protect_memory(PROT_NONE);
}

void run_kernel(const Patches& patches, void* user_data, uint64_t code, uint64_t grid,
                std::span<const Request> requests) {
  for (const Request& request : requests) {
    const auto patch = patches.find(request.instruction);
    if (patch == patches.end()) continue;
    run_warp(grid, request.warp, request.lanes, [&] {
      require(call_patch(patch->second, user_data, code + request.offset, request) ==
                  SANITIZER_PATCH_SUCCESS,
              "a patch does not end its warp");
    });
  }
}
