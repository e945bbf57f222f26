#include "collectors/sanitizer/modules.h"

#include <atomic>
#include <new>

#include "capture/writer.h"
#include "collectors/address_map.h"
#include "collectors/lock.h"
#include "collectors/sanitizer/problems.h"
#include "collectors/sanitizer/settings.h"

// patches.cu, as nvcc compiled it.
asm(".pushsection .rodata\n.balign 16\naccelkit_patch_image:\n.incbin \"" ACCELKIT_PATCH_IMAGE
    "\"\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char accelkit_patch_image[];

namespace accelkit::sanitizer {
namespace {

struct CopyPatch {
  Sanitizer_InstructionId instruction;
  const char* function;
  Routes route;
};

// The headers of CUDA 12.8 lack these.
constexpr auto bulk_store = static_cast<Sanitizer_InstructionId>(35);
constexpr auto bulk_reduction = static_cast<Sanitizer_InstructionId>(37);
#if CUDA_VERSION >= 12090
static_assert(bulk_store == SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL);
static_assert(bulk_reduction == SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL);
#endif

// A library may be too old for these, which matters only to the kernels that use them.
constexpr CopyPatch copy_patches[]{
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "accelkit_async_copy", async_copies},
    {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "accelkit_bulk_load", bulk_copies},
    {bulk_store, "accelkit_bulk_store", bulk_copies},
    {bulk_reduction, "accelkit_bulk_reduction", bulk_copies},
};

// The API demands that patching be serial. Only here is it called under a lock, and no launch waits
// for that one.
constinit pthread_mutex_t patching_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit AddressMap<bool> has_patches;

constinit pthread_mutex_t modules_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit AddressMap<const PatchedModule*> modules;
constinit std::atomic<bool> has_lines = false;

// A cubin holds its kernels' names. Patched code is slow even in launches that are not observed.
bool may_have_chosen_kernel(std::string_view cubin) {
  return cubin.empty() || settings.choose(cubin, 0) != capture::Coverage::filtered_out;
}

SanitizerResult insert_patches(CUcontext context, CUmodule module, Routes& unpatched_routes) {
  const Lock lock(patching_mutex);
  bool* is_ready = has_patches.find_or_add(context);
  if (is_ready == nullptr) return SANITIZER_ERROR_OUT_OF_MEMORY;
  SanitizerResult result =
      *is_ready ? SANITIZER_SUCCESS : api.add_patches(accelkit_patch_image, context);
  if (result != SANITIZER_SUCCESS) return result;
  *is_ready = true;
  result =
      api.patch_instructions(SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, module, "accelkit_access");
  if (result != SANITIZER_SUCCESS) return result;
  for (const auto& [instruction, function, route] : copy_patches) {
    if (api.patch_instructions(instruction, module, function) != SANITIZER_SUCCESS)
      unpatched_routes |= route;
  }
  return api.patch_module(module);
}

}  // namespace

void patch_module(const Sanitizer_ResourceModuleData& loaded) {
  forget_module(loaded.module);
  const std::string_view image(loaded.pCubin, loaded.pCubin != nullptr ? loaded.cubinSize : 0);
  if (!may_have_chosen_kernel(image)) return;
  void* memory = malloc(sizeof(PatchedModule));
  if (memory == nullptr) return report(Problem::host_memory);
  auto* module = new (memory) PatchedModule;
  if (!succeeds(insert_patches(loaded.context, loaded.module, module->unpatched_routes),
                Problem::patching)) {
    return free(memory);
  }
  module->cubin.read(image, capture::name_id);
  if (module->cubin.has_lines()) has_lines = true;
  const Lock lock(modules_mutex);
  const PatchedModule** known = modules.find_or_add(loaded.module);
  if (known == nullptr) return report(Problem::host_memory);
  *known = module;
}

void forget_module(CUmodule module) {
  const Lock lock(modules_mutex);
  modules.erase(module);
}

void forget_patches(CUcontext context) {
  const Lock lock(patching_mutex);
  has_patches.erase(context);
}

const PatchedModule* find_module(CUmodule module) {
  const Lock lock(modules_mutex);
  const PatchedModule** known = modules.find(module);
  return known != nullptr ? *known : nullptr;
}

bool any_module_has_lines() {
  return has_lines;
}

}  // namespace accelkit::sanitizer
