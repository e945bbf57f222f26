/* The first OpenCL device, with a context and a queue. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int error, const char* what) {
  if (error == 0) return;
  fprintf(stderr, "%s failed with error %d\n", what, error);
  exit(2);
}

static cl_command_queue open_queue(cl_context* context) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int error = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  *context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  check(error, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(*context, device, 0, &error);
  check(error, "clCreateCommandQueue");
  return queue;
}
