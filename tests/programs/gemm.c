/* usage: gemm SIZE COUNT. Multiplies two square matrices with CLBlast, once to warm up and then
 * COUNT times, checks the result, and prints what one of those cost. */
#include "device.h"

#include <clblast_c.h>
#include <time.h>

static double now_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t n = strtoul(argv[1], NULL, 10);
  const long count = strtol(argv[2], NULL, 10);
  cl_context context = NULL;
  cl_command_queue queue = open_queue(&context);
  cl_mem matrices[3];
  for (int i = 0; i < 3; ++i) {
    const float value = (float)i + 1;
    const size_t bytes = n * n * sizeof value;
    matrices[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    check(clEnqueueFillBuffer(queue, matrices[i], &value, sizeof value, 0, bytes, 0, NULL, NULL),
          "fill");
  }

  double wall = 0;
  double cpu = 0;
  for (long i = 0; i <= count; ++i) {
    check(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                       matrices[0], 0, n, matrices[1], 0, n, 0, matrices[2], 0, n, &queue, NULL),
          "CLBlastSgemm");
    check(clFinish(queue), "clFinish");
    if (i > 0) continue;
    wall = now_ns(CLOCK_MONOTONIC);
    cpu = now_ns(CLOCK_PROCESS_CPUTIME_ID);
  }
  printf("wall_ns_per_launch %.0f cpu_ns_per_launch %.0f\n",
         (now_ns(CLOCK_MONOTONIC) - wall) / (double)count,
         (now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (double)count);

  float corner = 0;
  check(clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, sizeof corner, &corner, 0, NULL, NULL),
        "read");
  return corner == 2 * (float)n ? 0 : 1;
}
