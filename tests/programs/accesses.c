/* usage: accesses add|gather|fill ITEMS. Work that is nearly all memory accesses, which is the
 * worst case for counting them. */
#include "device.h"

#include <string.h>

static const char* source =
    "kernel void add(global int *a, uint n) {\n"
    "  size_t i = get_global_id(0);\n"
    "  a[i] = a[n + i] + a[2 * n + i];\n"
    "}\n"
    "kernel void gather(global volatile int *a, uint n) {\n"
    "  uint at = get_global_id(0) * 7919 % n;\n"
    "  for (int i = 0; i < 32; ++i) a[at], a[at], a[at], a[at];\n"
    "}\n";

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const cl_uint n = (cl_uint)strtoul(argv[2], NULL, 10) / 64 * 64;
  const size_t items = n;
  const size_t group = 64;
  cl_context context = NULL;
  cl_command_queue queue = open_queue(&context);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build");
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 3 * items * sizeof n, NULL, NULL);

  if (strcmp(argv[1], "fill") == 0) {
    check(clEnqueueFillBuffer(queue, buffer, &n, sizeof n, 0, items * sizeof n, 0, NULL, NULL),
          "fill");
  } else {
    cl_kernel kernel = clCreateKernel(program, argv[1], NULL);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof n, &n), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL), "launch");
  }
  check(clFinish(queue), "clFinish");
  return 0;
}
