#include "collectors/oclgrind/source_line.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

namespace accelkit::simulator {

SourceLine source_line_of(const llvm::Instruction* instruction) {
  if (instruction == nullptr || !instruction->getDebugLoc()) return {};
  const llvm::DILocation& location = *instruction->getDebugLoc();
  const std::string_view path = location.getFilename();
  return {path.substr(path.rfind('/') + 1), location.getLine()};
}

}  // namespace accelkit::simulator
