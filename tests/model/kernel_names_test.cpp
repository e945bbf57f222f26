#include "model/kernel_names.h"

#include <gtest/gtest.h>

namespace accelkit {
namespace {

TEST(KernelNames, Spellings) {
  const std::string symbol = "_ZN2at6native4fillILi4EfEEvPT0_";
  EXPECT_EQ(spell_kernel(symbol, KernelSpelling::demangled),
            "void at::native::fill<4, float>(float*)");
  EXPECT_EQ(spell_kernel(symbol, KernelSpelling::base), "fill");
  EXPECT_EQ(spell_kernel(symbol, KernelSpelling::mangled), symbol);
  EXPECT_EQ(spell_kernel("_Z3addPf", KernelSpelling::base), "add");
  // "f" is also the mangled form of the type float.
  EXPECT_EQ(spell_kernel("f", KernelSpelling::demangled), "f");
}

TEST(KernelNames, CallIdsAreDropped) {
  EXPECT_EQ(without_call_ids("aten::mm, seq = 12, op_id = 7, sizes = [[2, 2]]"), "aten::mm");
  EXPECT_EQ(without_call_ids("aten::t, op_id = 8"), "aten::t");
  EXPECT_EQ(without_call_ids("step, 3"), "step, 3");
}

}  // namespace
}  // namespace accelkit
