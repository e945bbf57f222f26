// The kernel of kernel_checks.py: y = a * x + offset, through dynamic shared memory. Every fault
// but 0 must keep a configuration from winning.
#include <cuda_fp16.h>

__constant__ float offset[1];

template <int fault>
__global__ void scale(float* y, float* x, float a, int n) {
  static_assert(fault != 4, "a planted error");
  extern __shared__ float staged[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || fault == 1) return;
  staged[threadIdx.x] = a * x[i];
  y[i] = staged[threadIdx.x] + offset[0] + __half2float(__float2half(0));
  if (fault == 2) x[i] = 0;
  if (fault == 3) *reinterpret_cast<volatile float*>(sizeof(float) * n) = 0;
}
