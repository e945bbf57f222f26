#include "collectors/oclgrind/caches.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <oclgrind/common.h>

#include <algorithm>

namespace accelkit::simulator {

bool has_own_cache(const llvm::Instruction* instruction, bool is_load) {
  if (instruction == nullptr) return false;
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction)) {
    const llvm::Function* built_in = call->getCalledFunction();
    if (built_in != nullptr && built_in->getName().contains("_image")) return true;
  }
  return is_load && std::ranges::any_of(instruction->operands(), [](const llvm::Use& operand) {
           const llvm::Type* type = operand->getType();
           return type->isPointerTy() &&
                  type->getPointerAddressSpace() == oclgrind::AddrSpaceConstant;
         });
}

}  // namespace accelkit::simulator
