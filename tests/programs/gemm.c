/* usage: gemm SIZE COUNT. Multiplies two square matrices with CLBlast, 1 + COUNT times, and checks
 * the result. Prints the CPU time of one multiplication, at the tenth percentile: a busy machine
 * only ever adds to it. */
#include "device.h"

#include <clblast_c.h>
#include <time.h>

static double cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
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

  double* costs = calloc((size_t)count + 1, sizeof *costs);
  for (long i = 0; i <= count; ++i) {
    const double before = cpu_ns();
    check(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                       matrices[0], 0, n, matrices[1], 0, n, 0, matrices[2], 0, n, &queue, NULL),
          "CLBlastSgemm");
    check(clFinish(queue), "clFinish");
    costs[i] = cpu_ns() - before;
  }
  qsort(costs, (size_t)count + 1, sizeof *costs, compare);
  printf("cpu_ns_per_launch %.0f\n", costs[count / 10]);
  free(costs);

  float corner = 0;
  check(clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, sizeof corner, &corner, 0, NULL, NULL),
        "read");
  return corner == 2 * (float)n ? 0 : 1;
}
