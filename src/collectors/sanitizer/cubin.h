// What a module's machine code says of its kernels. It keeps nothing of the cubin itself.
#pragma once

#include <cstdint>
#include <string_view>

#include "capture/format.h"
#include "collectors/sanitizer/array.h"

namespace accelkit::sanitizer {

// The ways to global memory other than loads, stores and atomics, as bits.
using Routes = uint32_t;
inline constexpr Routes async_copies = 1;
inline constexpr Routes bulk_copies = 2;
// Tensor maps (TMA), textures, surfaces and multimem loads, for which no patch gets the address.
inline constexpr Routes hidden_routes = 4;

struct SourceLine {
  capture::NameId file;  // 0 if not known
  uint32_t line;
};

struct Kernel {
  uint64_t name_digest;
  uint32_t section;
  Routes routes;  // its own, and those of any function that it may call
};

class Cubin {
 public:
  // What cannot be read is left out.
  void read(std::string_view image, capture::NameId (*name_id)(std::string_view));

  [[nodiscard]] const Kernel* find(std::string_view name) const;

  [[nodiscard]] bool has_lines() const { return !lines_.empty(); }

  // `offset` is from the kernel's first instruction.
  [[nodiscard]] SourceLine line_at(const Kernel& kernel, uint64_t offset) const;

 private:
  class Elf;
  struct Line {
    uint32_t section;
    uint64_t offset;
    size_t order;  // of those at one offset, the last holds
    SourceLine source;
  };

  void read_kernels(const Elf& elf);
  void read_lines(const Elf& elf, capture::NameId (*name_id)(std::string_view));

  Array<Kernel> kernels_;  // by digest
  Array<Line> lines_;      // by section and offset
};

}  // namespace accelkit::sanitizer
