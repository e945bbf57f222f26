#pragma once

#include <dlfcn.h>

namespace accelkit {

// `library` is what dlopen() gave, and may be null. False if it has no such function.
template <class Function>
bool bind(void* library, const char* name, Function*& function) {
  function = library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
  return function != nullptr;
}

}  // namespace accelkit
