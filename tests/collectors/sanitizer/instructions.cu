// A kernel for each way to reach global memory. The tests read the cubins that nvcc makes of this.
#include <cuda_runtime.h>

#define KERNEL extern "C" __global__ void

KERNEL plain(const float* in, float* out, int* count) {
  const float value = in[threadIdx.x];  // the load
  if (value > 0) atomicAdd(count, 1);   // the atomic
  out[threadIdx.x] = value * value;     // the store
}

KERNEL texture_fetch(cudaTextureObject_t in, float* out) {
  *out = tex1Dfetch<float>(in, threadIdx.x);
}

KERNEL texture_sample(cudaTextureObject_t in, float* out) {
  *out = tex2D<float>(in, threadIdx.x, 0.5F);
}

KERNEL texture_gather(cudaTextureObject_t in, float4* out) {
  *out = tex2Dgather<float4>(in, threadIdx.x, 0.5F);
}

KERNEL texture_gradient(cudaTextureObject_t in, float* out) {
  *out = tex2DGrad<float>(in, threadIdx.x, 0.5F, {out[1], out[2]}, {out[3], out[4]});
}

KERNEL texture_of_thread(const cudaTextureObject_t* in, float* out) {
  *out = tex1Dfetch<float>(in[threadIdx.x], 0);
}

KERNEL surface_read(cudaSurfaceObject_t in, float* out) {
  *out = surf2Dread<float>(in, 0, threadIdx.x);
}

KERNEL surface_write(cudaSurfaceObject_t out) {
  surf2Dwrite(1.0F, out, 0, threadIdx.x);
}

__device__ __noinline__ float fetch(cudaTextureObject_t in) {
  return tex1Dfetch<float>(in, threadIdx.x);
}

KERNEL texture_in_callee(cudaTextureObject_t in, float* out) {
  *out = fetch(in);
}

#if __CUDA_ARCH__ >= 800
KERNEL async_copy(const void* in, int shared) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(in));
}
#endif

#if __CUDA_ARCH__ >= 900
KERNEL bulk_load(const void* in, int shared) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1], 256, [%0];" ::"r"(shared),
      "l"(in));
}

KERNEL bulk_store(void* out, int shared) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 256;" ::"r"(shared),
               "l"(out));
}

KERNEL bulk_reduction(void* out, int shared) {
  asm volatile(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32"
      " [%1], [%0], 256;" ::"r"(shared),
      "l"(out));
}

KERNEL tensor_load(const void* map, int shared) {
  asm volatile(
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%0}], [%0];" ::"r"(shared),
      "l"(map));
}

KERNEL tensor_load_im2col(const void* map, int shared, short offset) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%0, %0, %0}], [%0], {%2};" ::"r"(shared),
      "l"(map), "h"(offset));
}

KERNEL tensor_store(const void* map, int shared) {
  asm volatile(
      "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group"
      " [%1, {%0}], [%0];" ::"r"(shared),
      "l"(map));
}

KERNEL tensor_reduction(const void* map, int shared) {
  asm volatile(
      "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group"
      " [%1, {%0}], [%0];" ::"r"(shared),
      "l"(map));
}

KERNEL multimem_load(const int* in, int* out) {
  asm volatile("multimem.ld_reduce.global.add.u32 %0, [%1];" : "=r"(*out) : "l"(in));
}
#endif
