#include "collectors/opencl/queues.h"

namespace accelkit::opencl {
namespace {

capture::KernelRecord describe_kernel(cl_kernel kernel, cl_uint dimensions, const size_t* global,
                                      const size_t* local) {
  capture::KernelRecord record{
      .name = info_name(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)};
  const bool has_blocks = local != nullptr && local[0] != 0;
  for (cl_uint axis = 0; axis < 3; ++axis) {
    size_t items = 1;
    size_t block = 1;
    if (axis < dimensions) items = global != nullptr ? global[axis] : 0;
    if (axis < dimensions && has_blocks && local[axis] != 0) block = local[axis];
    record.grid[axis] = (items + block - 1) / block;  // OpenCL 2 allows a short last group
    record.block[axis] = has_blocks ? static_cast<uint32_t>(block) : 0;
  }
  return record;
}

constexpr auto range_launch =
    queues_command([](cl_kernel kernel, cl_uint dimensions, const size_t* /*offset*/,
                      const size_t* global, const size_t* local, auto...) {
      return Queued{describe_kernel(kernel, dimensions, global, local)};
    });

constexpr auto task_launch = queues_command([](cl_kernel kernel, auto...) {
  const size_t one = 1;
  return Queued{describe_kernel(kernel, 1, &one, &one)};
});

constexpr auto native_launch = queues_command([](auto...) {
  return Queued{
      capture::KernelRecord{{}, {1, 1, 1}, {1, 1, 1}, capture::name_id("[native kernel]")}};
});

}  // namespace

void hook_kernels(cl_icd_dispatch& layer) {
  ACCELKIT_HOOK(layer, clEnqueueNDRangeKernel, range_launch);
  ACCELKIT_HOOK(layer, clEnqueueTask, task_launch);
  ACCELKIT_HOOK(layer, clEnqueueNativeKernel, native_launch);
}

}  // namespace accelkit::opencl
