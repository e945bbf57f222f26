// What is used of OpenCL 1.2, so that building needs no cl.h and running needs the library only
// for an OpenCL kernel. tests/tune/kernel/abi_check.cpp compares all of it with that header.
#pragma once

#include <cstddef>
#include <cstdint>

// The handles are declared as in cl.h.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
struct _cl_platform_id;
struct _cl_device_id;
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_program;
struct _cl_kernel;
struct _cl_event;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace accelkit::opencl {

using Status = int32_t;
using Platform = _cl_platform_id*;
using Device = _cl_device_id*;
using Context = _cl_context*;
using Queue = _cl_command_queue*;
using Buffer = _cl_mem*;
using Program = _cl_program*;
using Kernel = _cl_kernel*;
using Event = _cl_event*;

// CONSTANT(name, name in cl.h, value)
#define ACCELKIT_OPENCL_CONSTANTS(CONSTANT)                             \
  CONSTANT(platform_name, CL_PLATFORM_NAME, 0x0902)                     \
  CONSTANT(type_cpu, CL_DEVICE_TYPE_CPU, 2)                             \
  CONSTANT(type_gpu, CL_DEVICE_TYPE_GPU, 4)                             \
  CONSTANT(type_all, CL_DEVICE_TYPE_ALL, 0xFFFFFFFF)                    \
  CONSTANT(device_type, CL_DEVICE_TYPE, 0x1000)                         \
  CONSTANT(device_largest_buffer, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) \
  CONSTANT(device_cache_size, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101E)  \
  CONSTANT(device_local_memory, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)       \
  CONSTANT(device_group_size, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)    \
  CONSTANT(device_name, CL_DEVICE_NAME, 0x102B)                         \
  CONSTANT(driver_version, CL_DRIVER_VERSION, 0x102D)                   \
  CONSTANT(device_platform, CL_DEVICE_PLATFORM, 0x1031)                 \
  CONSTANT(queue_profiling, CL_QUEUE_PROFILING_ENABLE, 2)               \
  CONSTANT(read_write, CL_MEM_READ_WRITE, 1)                            \
  CONSTANT(binary_sizes, CL_PROGRAM_BINARY_SIZES, 0x1165)               \
  CONSTANT(binaries, CL_PROGRAM_BINARIES, 0x1166)                       \
  CONSTANT(kernel_names, CL_PROGRAM_KERNEL_NAMES, 0x1168)               \
  CONSTANT(build_log, CL_PROGRAM_BUILD_LOG, 0x1183)                     \
  CONSTANT(argument_count, CL_KERNEL_NUM_ARGS, 0x1191)                  \
  CONSTANT(argument_type, CL_KERNEL_ARG_TYPE_NAME, 0x1198)              \
  CONSTANT(kernel_local_memory, CL_KERNEL_LOCAL_MEM_SIZE, 0x11B2)       \
  CONSTANT(command_start, CL_PROFILING_COMMAND_START, 0x1282)           \
  CONSTANT(command_end, CL_PROFILING_COMMAND_END, 0x1283)

#define ACCELKIT_CONSTANT(name, theirs, value) inline constexpr uint32_t name = value;
ACCELKIT_OPENCL_CONSTANTS(ACCELKIT_CONSTANT)
#undef ACCELKIT_CONSTANT

inline constexpr Status build_failure = -11;

// STATUS(name in cl.h, value), for those that a kernel or its spec can cause.
#define ACCELKIT_OPENCL_STATUSES(STATUS)                    \
  STATUS(CL_DEVICE_NOT_AVAILABLE, -2)                       \
  STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)              \
  STATUS(CL_OUT_OF_RESOURCES, -5)                           \
  STATUS(CL_OUT_OF_HOST_MEMORY, -6)                         \
  STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
  STATUS(CL_INVALID_VALUE, -30)                             \
  STATUS(CL_INVALID_COMMAND_QUEUE, -36)                     \
  STATUS(CL_INVALID_MEM_OBJECT, -38)                        \
  STATUS(CL_INVALID_BINARY, -42)                            \
  STATUS(CL_INVALID_BUILD_OPTIONS, -43)                     \
  STATUS(CL_INVALID_ARG_VALUE, -50)                         \
  STATUS(CL_INVALID_ARG_SIZE, -51)                          \
  STATUS(CL_INVALID_WORK_GROUP_SIZE, -54)                   \
  STATUS(CL_INVALID_WORK_ITEM_SIZE, -55)                    \
  STATUS(CL_INVALID_BUFFER_SIZE, -61)                       \
  STATUS(CL_INVALID_GLOBAL_WORK_SIZE, -63)

using ContextCallback = void (*)(const char*, const void*, size_t, void*);
using BuildCallback = void (*)(Program, void*);

// FUNCTION(name, result, parameters...)
#define ACCELKIT_OPENCL_FUNCTIONS(FUNCTION)                                                       \
  FUNCTION(clGetPlatformIDs, Status, uint32_t, Platform*, uint32_t*)                              \
  FUNCTION(clGetPlatformInfo, Status, Platform, uint32_t, size_t, void*, size_t*)                 \
  FUNCTION(clGetDeviceIDs, Status, Platform, uint64_t, uint32_t, Device*, uint32_t*)              \
  FUNCTION(clGetDeviceInfo, Status, Device, uint32_t, size_t, void*, size_t*)                     \
  FUNCTION(clCreateContext, Context, const intptr_t*, uint32_t, const Device*, ContextCallback,   \
           void*, Status*)                                                                        \
  FUNCTION(clCreateCommandQueue, Queue, Context, Device, uint64_t, Status*)                       \
  FUNCTION(clCreateBuffer, Buffer, Context, uint64_t, size_t, void*, Status*)                     \
  FUNCTION(clReleaseMemObject, Status, Buffer)                                                    \
  FUNCTION(clCreateProgramWithSource, Program, Context, uint32_t, const char**, const size_t*,    \
           Status*)                                                                               \
  FUNCTION(clCreateProgramWithBinary, Program, Context, uint32_t, const Device*, const size_t*,   \
           const unsigned char**, Status*, Status*)                                               \
  FUNCTION(clBuildProgram, Status, Program, uint32_t, const Device*, const char*, BuildCallback,  \
           void*)                                                                                 \
  FUNCTION(clGetProgramInfo, Status, Program, uint32_t, size_t, void*, size_t*)                   \
  FUNCTION(clGetProgramBuildInfo, Status, Program, Device, uint32_t, size_t, void*, size_t*)      \
  FUNCTION(clReleaseProgram, Status, Program)                                                     \
  FUNCTION(clCreateKernel, Kernel, Program, const char*, Status*)                                 \
  FUNCTION(clGetKernelInfo, Status, Kernel, uint32_t, size_t, void*, size_t*)                     \
  FUNCTION(clGetKernelArgInfo, Status, Kernel, uint32_t, uint32_t, size_t, void*, size_t*)        \
  FUNCTION(clGetKernelWorkGroupInfo, Status, Kernel, Device, uint32_t, size_t, void*, size_t*)    \
  FUNCTION(clSetKernelArg, Status, Kernel, uint32_t, size_t, const void*)                         \
  FUNCTION(clReleaseKernel, Status, Kernel)                                                       \
  FUNCTION(clEnqueueReadBuffer, Status, Queue, Buffer, uint32_t, size_t, size_t, void*, uint32_t, \
           const Event*, Event*)                                                                  \
  FUNCTION(clEnqueueWriteBuffer, Status, Queue, Buffer, uint32_t, size_t, size_t, const void*,    \
           uint32_t, const Event*, Event*)                                                        \
  FUNCTION(clEnqueueFillBuffer, Status, Queue, Buffer, const void*, size_t, size_t, size_t,       \
           uint32_t, const Event*, Event*)                                                        \
  FUNCTION(clEnqueueNDRangeKernel, Status, Queue, Kernel, uint32_t, const size_t*, const size_t*, \
           const size_t*, uint32_t, const Event*, Event*)                                         \
  FUNCTION(clWaitForEvents, Status, uint32_t, const Event*)                                       \
  FUNCTION(clGetEventProfilingInfo, Status, Event, uint32_t, size_t, void*, size_t*)              \
  FUNCTION(clReleaseEvent, Status, Event)                                                         \
  FUNCTION(clFinish, Status, Queue)

struct Functions {
#define ACCELKIT_MEMBER(name, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;
  ACCELKIT_OPENCL_FUNCTIONS(ACCELKIT_MEMBER)
#undef ACCELKIT_MEMBER
};

}  // namespace accelkit::opencl
