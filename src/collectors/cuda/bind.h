#pragma once

#include <dlfcn.h>

namespace accelkit::cuda {

template <class Function>
bool bind(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace accelkit::cuda
