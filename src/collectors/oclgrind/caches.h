#pragma once

namespace llvm {
class Instruction;
}

namespace accelkit::simulator {

// Whether it reads constant memory, or reads or writes an image. A GPU serves those from caches and
// layouts of their own, so their addresses say nothing of the sectors fetched.
bool has_own_cache(const llvm::Instruction* instruction, bool is_load);

}  // namespace accelkit::simulator
