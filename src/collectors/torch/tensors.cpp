// The blocks that PyTorch's allocators hand out. They tell its profiler through two functions of
// libc10, which this library stands in for once it is in the global scope. A name holds its
// function's parameters, so a PyTorch that changes them simply does not call ours.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "capture/access_format.h"
#include "capture/writer.h"
#include "collectors/bind.h"
#include "collectors/torch/entry.h"

#define ACCELKIT_REPORT_SYMBOL "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define ACCELKIT_IS_WANTED_SYMBOL "_ZN3c1022memoryProfilingEnabledEv"

namespace accelkit::torch {

struct Device {
  int8_t type;  // 0 for the host
  int8_t index;
};

// `bytes` is negative for a block that is given back.
[[gnu::visibility("default")]] void report_block(void* block, int64_t bytes, size_t allocated,
                                                 size_t reserved,
                                                 Device device) asm(ACCELKIT_REPORT_SYMBOL);
// Only the host's allocator asks.
[[gnu::visibility("default")]] bool are_blocks_wanted() asm(ACCELKIT_IS_WANTED_SYMBOL);

namespace {

using NoteTensor = void (*)(uint64_t address, int64_t bytes);

constexpr const char* torch_library = "libc10.so";

constinit decltype(&report_block) their_report_block = nullptr;
constinit decltype(&are_blocks_wanted) their_are_blocks_wanted = nullptr;
constinit NoteTensor tell_cuda_collector = nullptr;
constinit std::atomic<bool> wants_host_blocks = true;
constinit std::atomic<bool> has_originals = false;
constinit bool stands_in = false;

// With no lock, since the first call may come from a library that the loader is still starting.
void find_originals() {
  if (has_originals) return;
  void* library = dlopen(torch_library, RTLD_LAZY | RTLD_NOLOAD);
  bind(library, ACCELKIT_REPORT_SYMBOL, their_report_block);
  bind(library, ACCELKIT_IS_WANTED_SYMBOL, their_are_blocks_wanted);
  has_originals = true;
}

// A launch between the two steps must not name a tensor that the capture does not yet, or no
// longer, show.
void record(uint64_t address, int64_t bytes, Device device) {
  const bool is_on_host = device.type == 0;
  if (bytes > 0) {
    capture::write(capture::TensorAllocationRecord{
        capture::now(), address, static_cast<uint64_t>(bytes), is_on_host ? -1 : device.index});
  }
  if (!is_on_host && tell_cuda_collector != nullptr) tell_cuda_collector(address, bytes);
  if (bytes < 0) capture::write(capture::TensorReleaseRecord{capture::now(), address});
}

}  // namespace

void report_block(void* block, int64_t bytes, size_t allocated, size_t reserved, Device device) {
  find_originals();
  if (device.type != 0 || wants_host_blocks)
    record(reinterpret_cast<uint64_t>(block), bytes, device);
  if (their_report_block != nullptr) their_report_block(block, bytes, allocated, reserved, device);
}

bool are_blocks_wanted() {
  find_originals();
  return wants_host_blocks || (their_are_blocks_wanted != nullptr && their_are_blocks_wanted());
}

// Call it before PyTorch's libraries are loaded.
ACCELKIT_ENTRY void accelkit_torch_stand_in_for_memory_profiler() {
  Dl_info self{};
  if (dlopen(torch_library, RTLD_LAZY | RTLD_NOLOAD) != nullptr ||
      !capture::start_from_environment("torch") || dladdr(&has_originals, &self) == 0) {
    return;
  }
  if (const char* path = getenv("CUDA_INJECTION64_PATH");
      path != nullptr && std::string_view(path).ends_with("/libaccelkit_sanitizer.so")) {
    bind(dlopen(path, RTLD_LAZY), "accelkit_cuda_note_tensor", tell_cuda_collector);
  }
  // PyTorch keeps the host's blocks under a lock, which another thread may have held at the fork.
  pthread_atfork(nullptr, nullptr, [] { wants_host_blocks = false; });
  stands_in = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) != nullptr;
}

// Once they are loaded: whether they call us.
ACCELKIT_ENTRY int accelkit_torch_sees_tensors() {
  void* library = dlopen(torch_library, RTLD_LAZY | RTLD_NOLOAD);
  return stands_in && library != nullptr && dlsym(library, ACCELKIT_REPORT_SYMBOL) != nullptr;
}

}  // namespace accelkit::torch
