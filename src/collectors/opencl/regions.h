#pragma once

#include <cstddef>
#include <cstdint>

namespace accelkit::opencl {

// What later commands need to know of an address, since their arguments do not say.

void remember_shared_memory(const void* address, size_t bytes);
void forget_shared_memory(const void* address);
// The size of the shared virtual memory allocation that holds the address, or 0.
size_t shared_memory_bytes(const void* address);

void remember_mapping(const void* address, uint64_t bytes);
// Forgets the mapping and returns its size, or capture::unknown_bytes.
uint64_t take_mapping(const void* address);

}  // namespace accelkit::opencl
