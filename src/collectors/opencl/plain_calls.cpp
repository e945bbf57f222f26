// Calls that are only timed. Queries and reference counting are left out: they take less time than
// recording them would.
#include <cstdio>

#include "collectors/opencl/layer.h"

namespace accelkit::opencl {
namespace {

constexpr auto timed = [](std::string_view name, auto function, auto... arguments) {
  return Call(name).run(function, arguments...);
};

// Programs call an extension's functions directly, past every layer.
void* warn_of_unseen_commands(const char* name, void* function) {
  if (function != nullptr && std::string_view(name).starts_with("clEnqueue")) {
    char text[256];
    snprintf(
        text, sizeof text,
        "The program looked up %s. What it queues through an OpenCL extension is not recorded.",
        name);
    capture::write(capture::WarningRecord{capture::now()}, text);
  }
  return function;
}

}  // namespace

void hook_plain_calls(cl_icd_dispatch& layer) {
  ACCELKIT_HOOK(layer, clGetPlatformIDs, timed);
  ACCELKIT_HOOK(layer, clGetDeviceIDs, timed);
  ACCELKIT_HOOK(layer, clCreateSubDevices, timed);
  ACCELKIT_HOOK(layer, clCreateContext, timed);
  ACCELKIT_HOOK(layer, clCreateContextFromType, timed);
  ACCELKIT_HOOK(layer, clReleaseContext, timed);
  ACCELKIT_HOOK(layer, clCreateProgramWithSource, timed);
  ACCELKIT_HOOK(layer, clCreateProgramWithBinary, timed);
  ACCELKIT_HOOK(layer, clCreateProgramWithIL, timed);
  ACCELKIT_HOOK(layer, clCreateProgramWithBuiltInKernels, timed);
  ACCELKIT_HOOK(layer, clBuildProgram, timed);
  ACCELKIT_HOOK(layer, clCompileProgram, timed);
  ACCELKIT_HOOK(layer, clLinkProgram, timed);
  ACCELKIT_HOOK(layer, clGetProgramInfo, timed);  // asking for the binaries may generate them
  ACCELKIT_HOOK(layer, clReleaseProgram, timed);
  ACCELKIT_HOOK(layer, clCreateKernel, timed);
  ACCELKIT_HOOK(layer, clCreateKernelsInProgram, timed);
  ACCELKIT_HOOK(layer, clCloneKernel, timed);
  ACCELKIT_HOOK(layer, clSetKernelArg, timed);
  ACCELKIT_HOOK(layer, clSetKernelArgSVMPointer, timed);
  ACCELKIT_HOOK(layer, clReleaseKernel, timed);
  ACCELKIT_HOOK(layer, clCreateSubBuffer, timed);
  ACCELKIT_HOOK(layer, clCreatePipe, timed);
  ACCELKIT_HOOK(layer, clReleaseMemObject, timed);
  ACCELKIT_HOOK(layer, clCreateUserEvent, timed);
  ACCELKIT_HOOK(layer, clSetUserEventStatus, timed);
  ACCELKIT_HOOK(layer, clFlush, timed);
  ACCELKIT_HOOK(layer, clEnqueueMarker, timed);
  ACCELKIT_HOOK(layer, clEnqueueMarkerWithWaitList, timed);
  ACCELKIT_HOOK(layer, clEnqueueBarrier, timed);
  ACCELKIT_HOOK(layer, clEnqueueBarrierWithWaitList, timed);
  ACCELKIT_HOOK(layer, clEnqueueWaitForEvents, timed);
  ACCELKIT_HOOK(layer, clEnqueueAcquireGLObjects, timed);
  ACCELKIT_HOOK(layer, clEnqueueReleaseGLObjects, timed);

  layer.clGetExtensionFunctionAddress = [](const char* name) {
    return warn_of_unseen_commands(name, driver.clGetExtensionFunctionAddress(name));
  };
  layer.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return warn_of_unseen_commands(name,
                                   driver.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

}  // namespace accelkit::opencl
