// What the doubles of the library and of the driver share.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "device_double.h"

inline constexpr uint64_t code_bytes = 1 << 16;

struct Module {
  CUcontext context;
  Patches chosen;
  Patches inserted;
};

struct Library {
  std::recursive_mutex mutex;
  Sanitizer_CallbackFunc callback = nullptr;
  std::set<std::pair<uint32_t, uint32_t>> enabled;
  uint32_t resource_callbacks = SANITIZER_CBID_RESOURCE_SIZE;
  bool has_shut_down = false;
  std::set<std::string> failing;
  std::map<CUcontext, std::string_view> patch_images;
  std::map<CUmodule, Module> modules;
  std::map<std::string, uint64_t> code;
  std::map<Sanitizer_StreamHandle, CUcontext> streams;
  std::atomic<int> waits = 0;
  std::atomic<uint64_t> last_grid = 0;
};

inline Library& library = *new Library;  // never destroyed, since the collector reads at exit

inline thread_local bool is_building_launch = false;
inline thread_local void* launch_data = nullptr;

template <class Handle>
Handle handle_of(uint64_t number) {
  return reinterpret_cast<Handle>(number);  // NOLINT(performance-no-int-to-ptr)
}

template <class Data>
void notify(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const Data& data) {
  if (library.enabled.contains({domain, id})) library.callback(nullptr, domain, id, &data);
}

inline uint64_t code_of(const char* name) {
  const std::lock_guard lock(library.mutex);
  return library.code.emplace(name, 0x7e00'0000'0000 + library.code.size() * code_bytes)
      .first->second;
}
