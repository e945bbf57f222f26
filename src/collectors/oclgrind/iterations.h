#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
}  // namespace llvm

namespace accelkit::simulator {

// Follows one work-item after another through its loops and calls. Two that run an instruction in
// the same iteration of every loop around it, through the same calls, would on a GPU run it in
// step.
class Iterations {
 public:
  // Whether follow() needs to hear of it.
  static bool is_step(const llvm::Instruction& instruction);

  // A work-item starts, or leaves a barrier.
  void restart();
  // The work-item has just run this.
  void follow(const llvm::Instruction& instruction);

  // A hash of the iterations and calls in which the work-item is running this.
  uint64_t of(const llvm::Instruction& instruction);

 private:
  // Each block is given the innermost loop that holds it. The rest is for a loop's first block.
  struct Block {
    Block* loop = nullptr;
    Block* outer_loop = nullptr;
    uint64_t turn = 0;  // these two say when `trips` was counted
    uint64_t outer_iteration = 0;
    uint64_t trips = 0;
  };

  void find_loops(const llvm::Function& function);
  Block& block_of(const llvm::Instruction& instruction);
  uint64_t iteration_of(Block* loop);

  std::unordered_map<const llvm::BasicBlock*, Block> blocks_;
  std::pair<const llvm::BasicBlock*, Block*> last_{};  // quicker than `blocks_`
  std::vector<uint64_t> calls_;
  uint64_t turn_ = 0;
};

}  // namespace accelkit::simulator
