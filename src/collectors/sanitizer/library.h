// The Sanitizer API's functions. The library is not linked, since its place differs by
// installation.
#pragma once

#include <sanitizer.h>

namespace accelkit::sanitizer {

struct Api {
  decltype(&sanitizerSubscribe) subscribe;
  decltype(&sanitizerEnableCallback) enable_callback;
  decltype(&sanitizerGetResultString) get_result_string;
  decltype(&sanitizerAddPatches) add_patches;
  decltype(&sanitizerPatchInstructions) patch_instructions;
  decltype(&sanitizerPatchModule) patch_module;
  decltype(&sanitizerGetFunctionPcAndSize) locate_function;
  decltype(&sanitizerSetLaunchCallbackData) set_launch_data;
  decltype(&sanitizerAlloc) allocate;
  decltype(&sanitizerAllocHost) allocate_pinned;
  decltype(&sanitizerMemset) fill;
  decltype(&sanitizerMemcpyHostToDeviceAsync) upload;
  decltype(&sanitizerMemcpyDeviceToHost) download;
  decltype(&sanitizerStreamSynchronize) synchronize;
};

inline constinit Api api{};

// Finds the library, fills `api` and subscribes. Null, with a warning, if that fails.
Sanitizer_SubscriberHandle subscribe(Sanitizer_CallbackFunc callback);

// "SANITIZER_ERROR_UNKNOWN"
const char* name_of(SanitizerResult result);

}  // namespace accelkit::sanitizer
