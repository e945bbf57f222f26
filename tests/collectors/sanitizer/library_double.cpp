// Plays libsanitizer-public.so, with the structs of NVIDIA's headers.
// Beyond the headers, it holds the collector to what users of the real one report: all the kernels
// of a graph get the data that was set last, nothing can be read back while a launch is being put
// together, a wait inside a callback causes another callback, and a kernel whose data was never
// set gets a wild pointer.
#include <dlfcn.h>

#include "library_double.h"

#include <cstring>

namespace {

bool fails(const std::string& function) {
  const std::lock_guard lock(library.mutex);
  return library.failing.contains(function);
}

CUcontext check_stream(Sanitizer_StreamHandle stream) {
  const std::lock_guard lock(library.mutex);
  require(!library.has_shut_down, "the driver is used only before its exit handler has run");
  require(library.streams.contains(stream), "a stream is used only while it exists");
  return library.streams[stream];
}

void wait_for(Sanitizer_StreamHandle stream) {
  require(!is_building_launch, "nothing waits while a launch is being put together");
  CUcontext context = check_stream(stream);
  ++library.waits;
  finish(stream);
  notify(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED,
         Sanitizer_SynchronizeData{.context = context, .hStream = stream});
}

bool knows(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id) {
  if (domain == SANITIZER_CB_DOMAIN_MEMCPY) return id < SANITIZER_CBID_MEMCPY_SIZE;
  return domain != SANITIZER_CB_DOMAIN_RESOURCE || id < library.resource_callbacks;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names

#define FAIL_IF_ASKED() \
  if (fails(__func__)) return SANITIZER_ERROR_UNKNOWN

SanitizerResult sanitizerGetResultString(SanitizerResult result, const char** text) {
  *text = result == SANITIZER_ERROR_UNKNOWN ? "SANITIZER_ERROR_UNKNOWN" : "another error";
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle* subscriber,
                                   Sanitizer_CallbackFunc callback, void* /*user*/) {
  FAIL_IF_ASKED();
  if (library.callback != nullptr) return SANITIZER_ERROR_MAX_LIMIT_REACHED;
  library.callback = callback;
  *subscriber = handle_of<Sanitizer_SubscriberHandle>(1);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerUnsubscribe(Sanitizer_SubscriberHandle /*subscriber*/) {
  library.callback = nullptr;
  library.enabled.clear();
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetCallbackState(uint32_t* is_enabled, Sanitizer_SubscriberHandle by,
                                          Sanitizer_CallbackDomain domain,
                                          Sanitizer_CallbackId id) {
  if (by == nullptr || !knows(domain, id)) return SANITIZER_ERROR_INVALID_PARAMETER;
  *is_enabled = library.enabled.count({domain, id});
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableCallback(uint32_t /*enable*/, Sanitizer_SubscriberHandle /*by*/,
                                        Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id) {
  FAIL_IF_ASKED();
  if (!knows(domain, id)) return SANITIZER_ERROR_INVALID_PARAMETER;
  library.enabled.insert({domain, id});
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAddPatches(const void* image, CUcontext context) {
  FAIL_IF_ASKED();
  const auto* header = static_cast<const uint32_t*>(image);
  require(header[0] == 0xba55ed50, "patches come in a fatbin");
  const std::lock_guard lock(library.mutex);
  library.patch_images[context] = {static_cast<const char*>(image), header[2]};
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerPatchInstructions(const Sanitizer_InstructionId instruction,
                                           CUmodule module, const char* name) {
  if (fails(name)) return SANITIZER_ERROR_UNKNOWN;
  const std::lock_guard lock(library.mutex);
  Module& known = library.modules.at(module);
  require(library.patch_images[known.context].find(std::string(".text.") + name + '\0') !=
              std::string_view::npos,
          "a patch is in an image that was added to the module's context");
  known.chosen[instruction] =
      dlsym(dlopen("libsanitizer-public.so", RTLD_LAZY | RTLD_NOLOAD), name);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerPatchModule(CUmodule module) {
  FAIL_IF_ASKED();
  const std::lock_guard lock(library.mutex);
  library.modules.at(module).inserted = library.modules.at(module).chosen;
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetFunctionPcAndSize(CUmodule /*module*/, const char* name, uint64_t* pc,
                                              uint64_t* size) {
  FAIL_IF_ASKED();
  *pc = code_of(name);
  *size = code_bytes;
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle /*launch*/,
                                               CUfunction /*kernel*/, Sanitizer_StreamHandle stream,
                                               const void* data) {
  launch_data = nullptr;  // if this fails, the collector has done what it can
  FAIL_IF_ASKED();
  check_stream(stream);
  require(is_building_launch, "a launch's handle is used only until its end");
  launch_data = const_cast<void*>(data);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAlloc(CUcontext /*context*/, void** address, size_t bytes) {
  FAIL_IF_ASKED();
  *address = allocate_on_device(bytes);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAllocHost(CUcontext /*context*/, void** address, size_t bytes) {
  FAIL_IF_ASKED();
  *address = malloc(bytes);
  return *address != nullptr ? SANITIZER_SUCCESS : SANITIZER_ERROR_OUT_OF_MEMORY;
}

SanitizerResult sanitizerMemset(void* target, int value, size_t bytes,
                                Sanitizer_StreamHandle stream) {
  FAIL_IF_ASKED();
  check_stream(stream);
  enqueue(stream, [=] { memset(target, value, bytes); });
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerMemcpyHostToDeviceAsync(void* target, void* source, size_t bytes,
                                                 Sanitizer_StreamHandle stream) {
  FAIL_IF_ASKED();
  check_stream(stream);
  enqueue(stream, [target, staged = std::string(static_cast<char*>(source), bytes)] {
    staged.copy(static_cast<char*>(target), staged.size());
  });
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerMemcpyDeviceToHost(void* target, void* source, size_t bytes,
                                            Sanitizer_StreamHandle stream) {
  FAIL_IF_ASKED();
  enqueue(stream, [=] { memcpy(target, source, bytes); });
  wait_for(stream);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerStreamSynchronize(Sanitizer_StreamHandle stream) {
  FAIL_IF_ASKED();
  wait_for(stream);
  return SANITIZER_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
