#include "collectors/sanitizer/library.h"

#include <cstdio>

#include "collectors/bind.h"
#include "collectors/cuda/library_search.h"
#include "collectors/warning.h"

namespace accelkit::sanitizer {
namespace {

constexpr const char* library_variable = "ACCELKIT_SANITIZER";

// Came with CUDA 12.4, as did the layouts that we expect of copies and of a graph's nodes.
constexpr Sanitizer_CallbackId pool_import = SANITIZER_CBID_RESOURCE_MEMPOOL_IMPORT_POINTER;
// Came with CUDA 13.1, which put a green context in the middle of a stream's data.
constexpr Sanitizer_CallbackId green_context_creation = 29;

constinit Sanitizer_CallbackFunc subscribed_callback = nullptr;
constinit Sanitizer_SubscriberHandle subscriber = nullptr;
constinit const char* refusal = nullptr;
constinit bool has_green_contexts = false;

bool bind_api(void* library) {
  return bind(library, "sanitizerSubscribe", api.subscribe) &&
         bind(library, "sanitizerUnsubscribe", api.unsubscribe) &&
         bind(library, "sanitizerGetCallbackState", api.get_callback_state) &&
         bind(library, "sanitizerEnableCallback", api.enable_callback) &&
         bind(library, "sanitizerGetResultString", api.get_result_string) &&
         bind(library, "sanitizerAddPatches", api.add_patches) &&
         bind(library, "sanitizerPatchInstructions", api.patch_instructions) &&
         bind(library, "sanitizerPatchModule", api.patch_module) &&
         bind(library, "sanitizerGetFunctionPcAndSize", api.locate_function) &&
         bind(library, "sanitizerSetLaunchCallbackData", api.set_launch_data) &&
         bind(library, "sanitizerAlloc", api.allocate) &&
         bind(library, "sanitizerAllocHost", api.allocate_pinned) &&
         bind(library, "sanitizerMemset", api.fill) &&
         bind(library, "sanitizerMemcpyHostToDeviceAsync", api.upload) &&
         bind(library, "sanitizerMemcpyDeviceToHost", api.download) &&
         bind(library, "sanitizerStreamSynchronize", api.synchronize);
}

// If one is too old or does not suit the driver, another may do. One that has a subscriber
// ends the search, since two tools must not patch the same code.
bool try_library(void* library) {
  if (!bind_api(library)) return false;
  const SanitizerResult result = api.subscribe(&subscriber, subscribed_callback, nullptr);
  if (result != SANITIZER_SUCCESS) {
    refusal = result == SANITIZER_ERROR_MAX_LIMIT_REACHED ? "another CUDA tool holds it"
                                                          : name_of(result);
  } else if (has_callback(SANITIZER_CB_DOMAIN_RESOURCE, pool_import)) {
    has_green_contexts = has_callback(SANITIZER_CB_DOMAIN_RESOURCE, green_context_creation);
    return true;
  } else {
    refusal = "it is older than CUDA 12.4";
    api.unsubscribe(subscriber);
  }
  subscriber = nullptr;
  return result == SANITIZER_ERROR_MAX_LIMIT_REACHED;
}

}  // namespace

Sanitizer_SubscriberHandle subscribe(Sanitizer_CallbackFunc callback) {
  subscribed_callback = callback;
  cuda::search_for_library(
      {.variable = library_variable,
       .name_in_cuda_13 = "libsanitizer-public.so",
       .name_in_cuda_12 = nullptr,
       .wheel_folders = {"nvidia/cu13/compute-sanitizer", "nvidia/cu13/lib",
                         "nvidia/cuda_sanitizer_api/lib"},
       .runtime_folders = {".", "../compute-sanitizer", "../../../compute-sanitizer"},
       .toolkit_folders = {"compute-sanitizer", "lib",
                           "lib/nvidia-cuda-toolkit/compute-sanitizer"}},
      try_library);
  if (subscriber != nullptr) return subscriber;
  char cause[128] = "was not found";
  if (refusal != nullptr) snprintf(cause, sizeof cause, "did not start (%s)", refusal);
  warn(
      "CUDA work is not recorded: libsanitizer-public.so %s. To get one that suits the driver, "
      "install the toolkit; or, in an active venv or conda environment, `pip install "
      "nvidia-cuda-sanitizer-api` (nvidia-cuda-sanitizer-api-cu12 for CUDA 12); or set %s to the "
      "library's path.",
      cause, library_variable);
  return nullptr;
}

bool has_callback(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id) {
  uint32_t is_enabled = 0;
  return api.get_callback_state(&is_enabled, subscriber, domain, id) == SANITIZER_SUCCESS;
}

StreamNames names_in_stream_data(const void* data) {
  const auto* members = static_cast<void* const*>(data);
  return {static_cast<CUcontext>(members[0]),
          static_cast<Sanitizer_StreamHandle>(members[has_green_contexts ? 3 : 2])};
}

const char* name_of(SanitizerResult result) {
  const char* name = nullptr;
  api.get_result_string(result, &name);
  return name != nullptr ? name : "an unknown error";
}

}  // namespace accelkit::sanitizer
