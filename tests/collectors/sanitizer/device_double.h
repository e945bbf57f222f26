// A GPU for the double of the Sanitizer API: it runs the real patches on the CPU.
#pragma once

#include <sanitizer.h>

#include <functional>
#include <map>
#include <span>
#include <string>

// One instruction of one warp. device.py has the same.
struct Request {
  uint64_t address;  // of lane 0
  uint64_t stride;
  uint32_t instruction;  // a Sanitizer_InstructionId
  uint32_t offset;       // in its kernel's code
  uint32_t size;
  uint32_t flags;
  uint32_t lanes;
  uint32_t warp;
};

using Patches = std::map<uint32_t, void*>;  // by instruction

// Aborts, naming the rule that the collector broke.
void require(bool holds, const char* rule);

// It is not zeroed, and the host cannot touch it.
void* allocate_on_device(size_t bytes);

// Work runs as late as it may, which shows up a collector that reads too early or reuses too soon.
void enqueue(Sanitizer_StreamHandle stream, std::function<void()> work);
void finish(Sanitizer_StreamHandle stream);

// For queued work.
void run_kernel(const Patches& patches, void* user_data, uint64_t code, uint64_t grid,
                std::span<const Request> requests);
