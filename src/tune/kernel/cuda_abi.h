// What is used of CUDA's driver and of NVRTC, so that building needs neither cuda.h nor nvrtc.h.
// tests/tune/kernel/abi_check.cpp compares all of it with those headers.
#pragma once

#include <cstddef>

// The handles are declared as in those headers.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUevent_st;
struct CUstream_st;
struct _nvrtcProgram;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace accelkit::cuda_abi {

using Status = int;
using Context = CUctx_st*;
using Module = CUmod_st*;
using Function = CUfunc_st*;
using Event = CUevent_st*;
using Stream = CUstream_st*;
using Address = unsigned long long;
using Program = _nvrtcProgram*;

// CONSTANT(name, NVIDIA's name, value)
#define ACCELKIT_CUDA_CONSTANTS(CONSTANT)                                                   \
  CONSTANT(cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                               \
  CONSTANT(capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)              \
  CONSTANT(capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)              \
  CONSTANT(device_shared_memory, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  CONSTANT(most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                        \
  CONSTANT(static_shared_memory, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
  CONSTANT(dynamic_shared_memory, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)       \
  CONSTANT(invalid_value, CUDA_ERROR_INVALID_VALUE, 1)                                      \
  CONSTANT(invalid_option, NVRTC_ERROR_INVALID_OPTION, 5)                                   \
  CONSTANT(compile_error, NVRTC_ERROR_COMPILATION, 6)

#define ACCELKIT_CONSTANT(name, theirs, value) inline constexpr int name = value;
ACCELKIT_CUDA_CONSTANTS(ACCELKIT_CONSTANT)
#undef ACCELKIT_CONSTANT

// FUNCTION(name, result, parameters...)
#define ACCELKIT_DRIVER_FUNCTIONS(FUNCTION)                                                    \
  FUNCTION(cuInit, Status, unsigned)                                                           \
  FUNCTION(cuDriverGetVersion, Status, int*)                                                   \
  FUNCTION(cuGetErrorString, Status, Status, const char**)                                     \
  FUNCTION(cuDeviceGetCount, Status, int*)                                                     \
  FUNCTION(cuDeviceGet, Status, int*, int)                                                     \
  FUNCTION(cuDeviceGetName, Status, char*, int, int)                                           \
  FUNCTION(cuDeviceGetAttribute, Status, int*, int, int)                                       \
  FUNCTION(cuDevicePrimaryCtxRetain, Status, Context*, int)                                    \
  FUNCTION(cuCtxSetCurrent, Status, Context)                                                   \
  FUNCTION(cuMemAlloc_v2, Status, Address*, size_t)                                            \
  FUNCTION(cuMemFree_v2, Status, Address)                                                      \
  FUNCTION(cuMemcpyHtoD_v2, Status, Address, const void*, size_t)                              \
  FUNCTION(cuMemcpyDtoH_v2, Status, void*, Address, size_t)                                    \
  FUNCTION(cuMemsetD8_v2, Status, Address, unsigned char, size_t)                              \
  FUNCTION(cuModuleLoadData, Status, Module*, const void*)                                     \
  FUNCTION(cuModuleUnload, Status, Module)                                                     \
  FUNCTION(cuModuleGetFunction, Status, Function*, Module, const char*)                        \
  FUNCTION(cuModuleGetGlobal_v2, Status, Address*, size_t*, Module, const char*)               \
  FUNCTION(cuFuncGetAttribute, Status, int*, int, Function)                                    \
  FUNCTION(cuFuncSetAttribute, Status, Function, int, int)                                     \
  FUNCTION(cuLaunchKernel, Status, Function, unsigned, unsigned, unsigned, unsigned, unsigned, \
           unsigned, unsigned, Stream, void**, void**)                                         \
  FUNCTION(cuEventCreate, Status, Event*, unsigned)                                            \
  FUNCTION(cuEventRecord, Status, Event, Stream)                                               \
  FUNCTION(cuEventSynchronize, Status, Event)

// Drivers have the first from CUDA 12.4 on. The second has that name from CUDA 12.8 on, and lacks
// the suffix before.
#define ACCELKIT_NEWER_DRIVER_FUNCTIONS(FUNCTION)                          \
  FUNCTION(cuFuncGetParamInfo, Status, Function, size_t, size_t*, size_t*) \
  FUNCTION(cuEventElapsedTime_v2, Status, float*, Event, Event)

#define ACCELKIT_NVRTC_FUNCTIONS(FUNCTION)                                      \
  FUNCTION(nvrtcVersion, Status, int*, int*)                                    \
  FUNCTION(nvrtcGetErrorString, const char*, Status)                            \
  FUNCTION(nvrtcGetNumSupportedArchs, Status, int*)                             \
  FUNCTION(nvrtcGetSupportedArchs, Status, int*)                                \
  FUNCTION(nvrtcCreateProgram, Status, Program*, const char*, const char*, int, \
           const char* const*, const char* const*)                              \
  FUNCTION(nvrtcDestroyProgram, Status, Program*)                               \
  FUNCTION(nvrtcAddNameExpression, Status, Program, const char*)                \
  FUNCTION(nvrtcCompileProgram, Status, Program, int, const char* const*)       \
  FUNCTION(nvrtcGetLoweredName, Status, Program, const char*, const char**)     \
  FUNCTION(nvrtcGetProgramLogSize, Status, Program, size_t*)                    \
  FUNCTION(nvrtcGetProgramLog, Status, Program, char*)                          \
  FUNCTION(nvrtcGetCUBINSize, Status, Program, size_t*)                         \
  FUNCTION(nvrtcGetCUBIN, Status, Program, char*)                               \
  FUNCTION(nvrtcGetPTXSize, Status, Program, size_t*)                           \
  FUNCTION(nvrtcGetPTX, Status, Program, char*)

#define ACCELKIT_MEMBER(name, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;
struct DriverFunctions {
  ACCELKIT_DRIVER_FUNCTIONS(ACCELKIT_MEMBER)
  ACCELKIT_NEWER_DRIVER_FUNCTIONS(ACCELKIT_MEMBER)
};

struct NvrtcFunctions {
  ACCELKIT_NVRTC_FUNCTIONS(ACCELKIT_MEMBER)
};
#undef ACCELKIT_MEMBER

}  // namespace accelkit::cuda_abi
