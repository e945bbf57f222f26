// The program's CUDA modules, which are patched as they load.
#pragma once

#include "collectors/sanitizer/cubin.h"
#include "collectors/sanitizer/library.h"

namespace accelkit::sanitizer {

// It outlives the module, since a launch may be read after that is unloaded.
struct PatchedModule {
  Cubin cubin;
  Routes unpatched_routes = hidden_routes;
};

void patch_module(const Sanitizer_ResourceModuleData& loaded);
void forget_module(CUmodule module);
void forget_patches(CUcontext context);

// Null if it is not patched.
const PatchedModule* find_module(CUmodule module);

bool any_module_has_lines();

}  // namespace accelkit::sanitizer
