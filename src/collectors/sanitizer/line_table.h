// The .debug_line section of a cubin that was built with -lineinfo or -G: DWARF 2, with NVIDIA's
// marks for inlined calls.
#pragma once

#include <cstdint>
#include <string_view>

#include "collectors/sanitizer/array.h"

namespace accelkit::sanitizer {

// The code from `offset` up to the next row's.
struct LineRow {
  uint64_t start_field;  // where in the section its sequence's address is, which a relocation fills
  uint64_t offset;       // from that address
  std::string_view file;  // with no folder; empty where a sequence ends
  uint32_t line;
};

// Code of CUDA's own atomicAdd(), __ldg() and the like gets the line that calls them.
void read_line_table(std::string_view section, Array<LineRow>& rows);

}  // namespace accelkit::sanitizer
