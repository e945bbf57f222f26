#include "collectors/sanitizer/library.h"

#include <climits>
#include <cstring>

#include "collectors/bind.h"
#include "collectors/cuda/library_search.h"
#include "collectors/warning.h"

namespace accelkit::sanitizer {
namespace {

constexpr const char* library_variable = "ACCELKIT_SANITIZER";

constinit Sanitizer_CallbackFunc subscribed_callback = nullptr;
constinit Sanitizer_SubscriberHandle subscriber = nullptr;
constinit const char* refusal = nullptr;

bool bind_api(void* library) {
  return bind(library, "sanitizerSubscribe", api.subscribe) &&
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

// One that does not suit the driver refuses, and then another may do. One that has a subscriber
// ends the search, since two tools must not patch the same code.
bool try_library(void* library) {
  if (!bind_api(library)) return false;
  const SanitizerResult result = api.subscribe(&subscriber, subscribed_callback, nullptr);
  if (result == SANITIZER_SUCCESS) return true;
  subscriber = nullptr;
  refusal = name_of(result);
  return result == SANITIZER_ERROR_MAX_LIMIT_REACHED;
}

// The build puts a copy there of the library whose headers it used.
void find_own_copy(char (&folder)[PATH_MAX]) {
  Dl_info self{};
  if (dladdr(&api, &self) == 0 || strchr(self.dli_fname, '/') == nullptr) return;
  const auto length = static_cast<int>(strrchr(self.dli_fname, '/') - self.dli_fname);
  snprintf(folder, sizeof folder, "%.*s/nvidia", length, self.dli_fname);
}

}  // namespace

Sanitizer_SubscriberHandle subscribe(Sanitizer_CallbackFunc callback) {
  subscribed_callback = callback;
  char own_copy[PATH_MAX]{};
  find_own_copy(own_copy);
  cuda::search_for_library(
      {.variable = library_variable,
       .name_in_cuda_13 = "libsanitizer-public.so",
       .name_in_cuda_12 = nullptr,
       .wheel_folders = {"nvidia/cu13/compute-sanitizer", "nvidia/cu13/lib",
                         "nvidia/cuda_sanitizer_api/lib"},
       .runtime_folders = {"../compute-sanitizer", "../../../compute-sanitizer"},
       .toolkit_folders = {"compute-sanitizer", "lib"},
       .last_folder = own_copy},
      try_library);
  if (subscriber != nullptr) return subscriber;
  if (refusal == nullptr) {
    warn(
        "CUDA work is not recorded: libsanitizer-public.so was not found. Install the toolkit or "
        "NVIDIA's nvidia-cuda-sanitizer-api wheel, or set %s to the library's path.",
        library_variable);
  } else {
    warn(
        "CUDA work is not recorded: libsanitizer-public.so did not start (%s). Run without other "
        "CUDA tools, or set %s to the path of one that suits this driver.",
        refusal, library_variable);
  }
  return nullptr;
}

const char* name_of(SanitizerResult result) {
  const char* name = nullptr;
  api.get_result_string(result, &name);
  return name != nullptr ? name : "an unknown error";
}

}  // namespace accelkit::sanitizer
