// Records what PyTorch announces to profilers. A global callback, unlike emit_nvtx(), serves every
// thread and every build, and leaves PyTorch's one slot for a profiler free.
#include <dlfcn.h>

#include <atomic>

#include "collectors/bind.h"
#include "collectors/torch/abi.h"
#include "collectors/torch/entry.h"
#include "collectors/torch/range.h"

namespace accelkit::torch {
namespace {

constinit GetName get_name = nullptr;
constinit IsAsync is_async = nullptr;
constinit std::atomic<bool> is_paused = false;
constinit std::atomic<Range*> gap = nullptr;

OwnedRange on_start(const RecordFunction* function) {
  if (is_paused.load(std::memory_order_relaxed)) return {nullptr};
  const char* name = get_name(function);
  return {is_async(function) ? Range::begin_detached(name) : Range::begin_nested(name)};
}

void on_end(const RecordFunction* /*function*/, Range* range) {
  if (range != nullptr) range->end();
}

}  // namespace

// `path` is of a loaded library that depends on libtorch. False if that lacks a function.
ACCELKIT_ENTRY int accelkit_torch_observe(const char* path, int with_operators) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  AddGlobalCallback add_global_callback = nullptr;
  if (!bind(library, add_global_callback_symbol, add_global_callback) ||
      !bind(library, get_name_symbol, get_name) || !bind(library, is_async_symbol, is_async)) {
    return 0;
  }
  Callback callback{on_start, on_end};
  callback.flags[user_scope] = true;
  for (const Scope scope : {operator_scope, backward_scope, script_scope}) {
    callback.flags[scope] = with_operators != 0;
  }
  add_global_callback(callback);
  return 1;
}

// A range with this text marks the time until accelkit_torch_resume().
ACCELKIT_ENTRY void accelkit_torch_pause(const char* text) {
  if (!is_paused.exchange(true)) gap = Range::begin_detached(text);
}

ACCELKIT_ENTRY void accelkit_torch_resume() {
  if (Range* range = gap.exchange(nullptr)) {
    range->end();
    delete range;
  }
  is_paused = false;
}

}  // namespace accelkit::torch
