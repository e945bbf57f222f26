/* Heat spreading through a plate: a small OpenCL program to profile. It knows nothing of accelkit.
 * Every tenth step it downloads the whole plate to read one temperature, which the overview shows.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { side = 1024, steps = 400 };

static const char* source =
    "kernel void diffuse(global const float* now, global float* next) {\n"
    "  size_t n = get_global_size(0) + 2;\n"
    "  size_t i = (get_global_id(1) + 1) * n + get_global_id(0) + 1;\n"
    "  next[i] = 0.25f * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n]);\n"
    "}\n"
    "kernel void heat_edge(global float* plate) { plate[get_global_id(0) + 1] = 100; }\n";

static void check(cl_int error, const char* what) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "heat: %s failed with OpenCL error %d\n", what, error);
  exit(1);
}

int main(void) {
  cl_int error = CL_SUCCESS;
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  check(error, "making a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
  check(error, "making a queue");
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the kernels");
  cl_kernel diffuse = clCreateKernel(program, "diffuse", NULL);
  cl_kernel heat_edge = clCreateKernel(program, "heat_edge", NULL);

  static float plate[side + 2][side + 2];
  const float cold = 0;
  cl_mem buffers[2];
  for (int i = 0; i < 2; ++i) {
    buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof plate, NULL, &error);
    check(error, "allocating");
    check(
        clEnqueueFillBuffer(queue, buffers[i], &cold, sizeof cold, 0, sizeof plate, 0, NULL, NULL),
        "filling");
  }

  const size_t items[2] = {side, side};
  const size_t group[2] = {64, 1};
  for (int step = 1; step <= steps; ++step) {
    const cl_mem* now = &buffers[step % 2];
    const cl_mem* next = &buffers[1 - step % 2];
    clSetKernelArg(heat_edge, 0, sizeof(cl_mem), now);
    clSetKernelArg(diffuse, 0, sizeof(cl_mem), now);
    clSetKernelArg(diffuse, 1, sizeof(cl_mem), next);
    check(clEnqueueNDRangeKernel(queue, heat_edge, 1, NULL, items, group, 0, NULL, NULL),
          "launching");
    check(clEnqueueNDRangeKernel(queue, diffuse, 2, NULL, items, group, 0, NULL, NULL),
          "launching");
    if (step % 10 != 0) continue;
    check(clEnqueueReadBuffer(queue, *next, CL_TRUE, 0, sizeof plate, plate, 0, NULL, NULL),
          "reading");
  }
  printf("After %d steps, 10 cells from the hot edge: %.1f degrees\n", steps, plate[10][side / 2]);
  return 0;
}
