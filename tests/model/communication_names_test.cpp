#include "model/communication_names.h"

#include <gtest/gtest.h>

namespace accelkit {
namespace {

TEST(CommunicationNames, KernelsOfCommunicationLibraries) {
  for (const char* name : {
           "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
           "void deep_ep::internode::dispatch<false, 8>(int4*, float*)",
           "_ZN7deep_ep9intranode7combineILi8EEEvP4int4",
           "void dpsk::ep::internode::cached_notify<false>(int, int)",
           "void (anonymous namespace)::dispatchKernel<10u>(int*, unsigned long, std::byte*)",
           "void (anonymous namespace)::combineKernel<half>(half*, unsigned long, unsigned int*)",
           "EpDispatchIntraNodeKernel_bf16",
           "void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(float*)",
           "void (anonymous namespace)::two_shot_all_reduce_kernel_inplace<float, 16, 8>(float**)",
           "c10d::symmetric_memory::barrier_kernel(unsigned int**, int)",
           "void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<1>()",
           "void flashinfer::trtllm_mnnvl_allreduce::twoshotAllreduceKernel<float>(float*)",
           "void tensorrt_llm::kernels::oneShotAllReduceKernel<half, 8>(AllReduceParams)",
           "void tensorrt_llm::kernels::moe_alltoall::moeA2ADispatchKernel<8>(int const*)",
           "void tensorrt_llm::kernels::moeAllToAllKernel<8>(MoeEpWorldInfo)",
           "void barrier_on_stream_kernel_threadgroup<(threadgroup_t)1>(int, int)",
           "nvshmemi_proxy_rma_entrypoint(void*, void*)",
           "void vllm::cross_device_reduce_1stage<half, 8>(vllm::RankData*)",
           "void aiter::allgather_vec<half, 8>(aiter::RankData*)",
           "void mscclpp::executionKernel<float>(int, float*)",
           "void userbuffers_fp16_sum_inplace_gpu_mc_rs_oop<8>(int, int)",
           "kuserbuffers_pushrecv(int, int)",
           "void stream_executor::gpu::RaggedAllToAllKernelImpl<8l>(void const*)",
           "allreduceAicpuKernel",
           "aclnnMoeDistributeDispatchV2_MoeDistributeDispatchV2",
       }) {
    EXPECT_TRUE(is_communication_kernel(name)) << name;
  }
}

TEST(CommunicationNames, ComputationWithSimilarWords) {
  for (const char* name : {
           "void at::native::reduce_kernel<512, 1>(at::native::ReduceOp<float>)",
           "void at::native::vectorized_gather_kernel<16, long>(char*)",
           "void at::native::_scatter_gather_elementwise_kernel<128, 8>(int)",
           "void flash::flash_fwd_splitkv_combine_kernel<8>(Flash_fwd_params)",
           "void cub::DeviceReduceKernel<cub::DispatchReduce<float>>(float*)",
           "void moe::dispatchKernel<float>(float*, int*)",
           "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)",
           "void cutlass::device_kernel<dpsk::grouped_gemm::cuda::GemmKernel>(Params)",
           "void flashinfer::trtllm_allreduce::rms_norm_kernel<half>(AllReduceParams<half>)",
           "triton_poi_fused_all_reduce_add_3",
           "input_reduce_scatter_fusion_2",
           "small_reduce_kernel",
           "block_all_reduce_sum_f32_kernel(float*, float*, int)",
           "aclnnMatmulAllReduce_MatmulAllReduce",
       }) {
    EXPECT_FALSE(is_communication_kernel(name)) << name;
  }
}

TEST(CommunicationNames, Operators) {
  for (const char* name :
       {"c10d::allreduce_", "_c10d_functional::all_to_all_single", "nccl:all_reduce",
        "record_param_comms", "symm_mem::one_shot_all_reduce_copy_out", "vllm::all_reduce",
        "_C_custom_ar::all_reduce", "all-reduce-start.1", "collective-permute"}) {
    EXPECT_TRUE(is_collective_operator(name)) << name;
  }
  for (const char* name : {"aten::gather", "symm_mem::fused_all_gather_matmul",
                           "symm_mem::_async_input_mm", "vllm::moe_forward", "FSDP::all_gather",
                           "LinearWithGradAccumulationAndAsyncAllreduce", "reduce.3"}) {
    EXPECT_FALSE(is_collective_operator(name)) << name;
  }
}

}  // namespace
}  // namespace accelkit
