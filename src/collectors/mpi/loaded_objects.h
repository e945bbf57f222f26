// The program and the libraries in this process. None of this sees our own entry points.
#pragma once

#include <link.h>

#include <string_view>

namespace accelkit::mpi {

// Stops when `visit` returns true. It runs under a lock of the loader, so must not call dlsym().
template <class Visit>
bool any_object(Visit visit) {
  const auto callback = [](dl_phdr_info* object, size_t /*size*/, void* data) -> int {
    return (*static_cast<Visit*>(data))(*object) ? 1 : 0;
  };
  return dl_iterate_phdr(callback, &visit) != 0;
}

// The object's segment of this type that holds the address, or null.
const Elf64_Phdr* segment_at(const dl_phdr_info& object, uint32_t type, const void* address);

// Empty for the program itself and for generated code.
const char* path_at(const void* address);

std::string_view file_name(const char* path);

// Searches a loaded library and those that it needs.
void* find_in(const char* path, const char* name);

// What a reference from the code at `caller` would have been bound to without us, or null.
void* find_symbol(const char* name, const void* caller);

// So that an address that we keep stays good after dlclose().
void keep_loaded(const void* address);

}  // namespace accelkit::mpi
