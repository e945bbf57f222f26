#include "collectors/oclgrind/iterations.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace accelkit::simulator {
namespace {

uint64_t mix(uint64_t hash, uint64_t number) {
  constexpr uint64_t odd = 0x9e37'79b9'7f4a'7c15;  // 2^64 over the golden ratio
  hash = (hash + number + 1) * odd;
  return hash ^ hash >> 32;
}

}  // namespace

bool Iterations::is_step(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return instruction.isTerminator();
  const llvm::Function* callee = call->getCalledFunction();
  return callee == nullptr || !callee->empty();  // a built-in has no code, and no return
}

void Iterations::restart() {
  ++turn_;
  calls_.clear();
}

void Iterations::follow(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::CallInst>(instruction)) {
    calls_.push_back(mix(of(instruction), reinterpret_cast<uintptr_t>(&instruction)));
  } else if (llvm::isa<llvm::ReturnInst>(instruction)) {
    if (!calls_.empty()) calls_.pop_back();
  } else if (Block& block = block_of(instruction); block.loop == &block) {
    iteration_of(&block);
    ++block.trips;
  }
}

uint64_t Iterations::of(const llvm::Instruction& instruction) {
  return iteration_of(block_of(instruction).loop);
}

void Iterations::find_loops(const llvm::Function& function) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(function));
  const llvm::LoopInfo loops(dominators);
  const auto first_block = [&](const llvm::Loop* loop) {
    return loop != nullptr ? &blocks_[loop->getHeader()] : nullptr;
  };
  for (const llvm::BasicBlock& block : function) {
    const llvm::Loop* loop = loops.getLoopFor(&block);
    blocks_[&block] = {first_block(loop),
                       first_block(loop != nullptr ? loop->getParentLoop() : nullptr)};
  }
}

Iterations::Block& Iterations::block_of(const llvm::Instruction& instruction) {
  const llvm::BasicBlock* block = instruction.getParent();
  if (last_.first != block) {
    if (!blocks_.contains(block)) find_loops(*block->getParent());
    last_ = {block, &blocks_[block]};
  }
  return *last_.second;
}

// It also starts the count of a loop that was entered anew.
uint64_t Iterations::iteration_of(Block* loop) {
  if (loop == nullptr) return calls_.empty() ? 0 : calls_.back();
  const uint64_t outer = iteration_of(loop->outer_loop);
  if (loop->turn != turn_ || loop->outer_iteration != outer)
    *loop = {loop, loop->outer_loop, turn_, outer, 0};
  return mix(outer, loop->trips);
}

}  // namespace accelkit::simulator
