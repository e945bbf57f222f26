#pragma once

#include <cstdint>
#include <string_view>

namespace llvm {
class Instruction;
}

namespace accelkit::simulator {

struct SourceLine {
  std::string_view file;  // without its folder, so that a capture is safe to share
  uint32_t line = 0;      // 0 if not known, as where the compiler merged several

  auto operator<=>(const SourceLine&) const = default;
};

// The instruction may be null.
SourceLine source_line_of(const llvm::Instruction* instruction);

}  // namespace accelkit::simulator
