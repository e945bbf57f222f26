// Tensors on devices, which no program can have here.
#include <gmock/gmock.h>

#include "base/file.h"
#include "compat/accelprof/results.h"
#include "model/memory.h"
#include "scratch_folder.h"

namespace accelkit::accelprof {
namespace {

using testing::HasSubstr;

constexpr uint64_t pool = 1 << 30;
constexpr int64_t pool_bytes = 5 << 20;

// A pool on device 0 holds an input, and an output that the operator makes. Device 1 has a buffer.
Trace one_operator(const Needs& needs) {
  Trace trace(needs);
  trace.devices = {{}, {0, 0}, {1, 1}};
  trace.memory = std::make_shared<MemoryUse>();
  MemoryUse& memory = *trace.memory;
  memory.allocations = {{.address = pool,
                         .bytes = pool_bytes,
                         .allocated = 1,
                         .device = 0,
                         .residence = Residence::shared,
                         .holds_tensors = true,
                         .block_bytes = 1 << 20},
                        {.address = 2 * pool, .bytes = 70, .allocated = 2, .device = 1}};
  memory.tensors = {
      {.address = pool,
       .bytes = 1000,
       .allocated = 3,
       .released = 30,
       .device = 0,
       .allocation = 0},
      {.address = pool + 1024, .bytes = 2000, .allocated = 11, .device = 0, .allocation = 0}};
  memory.launches = {{.time = 15,
                      .kernel = trace.names.intern("gemm"),
                      .device = 0,
                      .touches = {{0, 0, {.loads = 3}}, {0, 1, {.stores = 5}}},
                      .blocks = {{.allocation = 0, .first = 1, .blocks = 4, .loads = 2}}},
                     {.number = 1, .time = 40, .device = 0, .coverage = Coverage::sampled_out}};
  for (const Region& region : memory.allocations) {
    Event event;
    event[Value::start] = region.allocated;
    event[Value::duration] = 100;
    event[Value::is_released] = 0;
    event[Value::bytes] = region.bytes;
    event[Ref::device] = region.device + 1;
    trace[Kind::allocation].append(event);
  }
  Event range;
  range[Value::start] = range[Value::duration] = 10;
  range[Ref::name] = trace.names.intern("aten::linear");
  trace[Kind::range].append(range);
  return trace;
}

class AccelProfFiles : public testing::Test {
 protected:
  std::filesystem::path write(std::string_view tool) {
    const ResultWriter& writer = *find_result_writer(tool);
    return writer.write(one_operator(writer.needs()), {folder_.path, "app"});
  }
  [[nodiscard]] std::string text(const std::filesystem::path& file) const {
    return InputFile(folder_.path / file).head(1 << 16);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(AccelProfFiles, WorkingSetsAreOfTheLaunchsDeviceAndOnlyIfObserved) {
  EXPECT_THAT(text(write("app_analysis")),
              testing::EndsWith("Kernel ID: 0\n  Kernel Name: gemm\n  Access Count: 8\n"
                                "  Tensor Working Set Size: 3000 (2.93 KB)\n"
                                "  Memory Working Set Size: 5242880 (5.00 MB)\n"
                                "  Tensor Footprint Size: 3000 (2.93 KB)\n"
                                "  Memory Footprint Size: 5242880 (5.00 MB)\n"));
}

TEST_F(AccelProfFiles, ThePlanHasOnlyTensorsThatPredateTheOperator) {
  EXPECT_THAT(text(write("uvm_advisor")),
              HasSubstr("Op - aten::linear, op_id: 0, pending_ops: 1, pending_kernels: 1, "
                        "pending_mem_alloc: 0, pending_ten_alloc: 1\n"
                        "   Kernel: gemm, kernel_id: 0\n"
                        "       MemAlloc (1): 0:(1073741824, 5242880), \n"
                        "       TenAlloc (1): 0:(1073741824, 1000), \n"));
}

TEST_F(AccelProfFiles, BlocksSumIntoSlices) {
  EXPECT_EQ(text(write("hot_analysis") / "all_kernels.txt"),
            "1073741824 1075838976 2\n1075838976 1077936128 4\n1077936128 1078984704 2\n"
            "2147483648 2147483718 0\n");
}

TEST_F(AccelProfFiles, LiveBytesInAllAndByDevice) {
  EXPECT_EQ(text(write("event_trace")), "5242880\n5242950\n");
  EXPECT_EQ(text("tensor_gpu.txt"), "1000\n3000\n2000\n");
  write("event_trace_mgpu");
  EXPECT_EQ(text("memory_gpu_0.txt"), "5242880\n5242880\n5242880\n5242880\n");
  EXPECT_EQ(text("tensor_gpu_0.txt"), "1000\n3000\n2000\n");
  EXPECT_EQ(text("memory_gpu_1.txt"), "70\n");
}

}  // namespace
}  // namespace accelkit::accelprof
