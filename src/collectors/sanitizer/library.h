// The Sanitizer API's functions. The library is not linked, since its place differs by
// installation.
#pragma once

#include <sanitizer.h>

namespace accelkit::sanitizer {

struct Api {
  decltype(&sanitizerSubscribe) subscribe;
  decltype(&sanitizerUnsubscribe) unsubscribe;
  decltype(&sanitizerGetCallbackState) get_callback_state;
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

// Once subscribed. The library tells no version, so this is how its releases are told apart.
bool has_callback(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id);

// Of a Sanitizer_ResourceStreamData, whose layout depends on the library and not on our headers.
struct StreamNames {
  CUcontext context;
  Sanitizer_StreamHandle handle;
};
StreamNames names_in_stream_data(const void* data);

// "SANITIZER_ERROR_UNKNOWN"
const char* name_of(SanitizerResult result);

}  // namespace accelkit::sanitizer
