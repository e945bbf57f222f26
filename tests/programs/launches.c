/* launches.c: enqueue N tiny kernels (N = argv[1], default 100000) to measure cost per launch.
 * One in-order queue, created WITHOUT profiling; no events requested; clFinish every 1000 launches.
 * Right answers: N+1 launches of "tick" (one is an untimed warm-up), global = local size 1,
 * one 4-byte buffer, one 4-byte write, one 4-byte read, final counter N+1 (exit 1 otherwise).
 * Build: cc -O2 launches.c -o launches -lOpenCL
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static cl_int err;
#define OK(x)                                                      \
  do {                                                             \
    cl_int e_ = (x);                                               \
    if (e_) {                                                      \
      fprintf(stderr, "line %d: OpenCL error %d\n", __LINE__, e_); \
      exit(2);                                                     \
    }                                                              \
  } while (0)

static double now_ns(clockid_t id) {
  struct timespec t;
  clock_gettime(id, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(int argc, char** argv) {
  char* end = "";
  long n = argc > 1 ? strtol(argv[1], &end, 10) : 100000;
  if (*end || n < 1 || n > 2000000000) {
    fprintf(stderr, "usage: %s [count >= 1]\n", argv[0]);
    return 2;
  }
  const char* src = "kernel void tick(global uint *c) { c[0] += 1; }\n";
  cl_platform_id platform;
  cl_device_id dev;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &dev, NULL));
  cl_context ctx = clCreateContext(NULL, 1, &dev, NULL, NULL, &err);
  OK(err);
  cl_command_queue q = clCreateCommandQueue(ctx, dev, 0, &err);
  OK(err);
  cl_program prog = clCreateProgramWithSource(ctx, 1, &src, NULL, &err);
  OK(err);
  OK(clBuildProgram(prog, 1, &dev, "", NULL, NULL));
  cl_kernel k = clCreateKernel(prog, "tick", &err);
  OK(err);
  cl_uint count = 0;
  cl_mem buf = clCreateBuffer(ctx, CL_MEM_READ_WRITE, sizeof count, NULL, &err);
  OK(err);
  OK(clEnqueueWriteBuffer(q, buf, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));
  OK(clSetKernelArg(k, 0, sizeof buf, &buf));
  const size_t one = 1;
  OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &one, &one, 0, NULL, NULL));
  OK(clFinish(q));

  double wall = now_ns(CLOCK_MONOTONIC), cpu = now_ns(CLOCK_PROCESS_CPUTIME_ID);
  for (long i = 1; i <= n; i++) {
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &one, &one, 0, NULL, NULL));
    if (i % 1000 == 0) OK(clFinish(q));
  }
  OK(clFinish(q));
  wall = now_ns(CLOCK_MONOTONIC) - wall;
  cpu = now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu;

  OK(clEnqueueReadBuffer(q, buf, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));
  printf("launches %ld counter %u wall_ns_per_launch %.0f cpu_ns_per_launch %.0f\n", n, count,
         wall / n, cpu / n);
  OK(clReleaseMemObject(buf));
  OK(clReleaseKernel(k));
  OK(clReleaseProgram(prog));
  OK(clReleaseCommandQueue(q));
  OK(clReleaseContext(ctx));
  return count == n + 1 ? 0 : 1;
}
