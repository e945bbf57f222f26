/* Makes CLBlast's Xger, A += alpha * x * y', a command that can be tuned.
 * usage: xger M N FILE WGS1 WGS2 WPT   runs it with those parameters, and prints its time
 *        xger M N FILE                 writes the right answer, without CLBlast
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { timed_launches = 10 };
static const float alpha = 1.5F;

static void check(int error, const char* what) {
  if (error == 0) return;
  fprintf(stderr, "xger: %s failed with error %d\n", what, error);
  exit(1);
}

static float* random_values(size_t count) {
  float* values = calloc(count, sizeof *values);
  check(values == NULL, "allocating");
  for (size_t i = 0; i < count; ++i) values[i] = (float)(4 * drand48() - 2);
  return values;
}

static double microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static cl_mem upload(cl_context context, float* values, size_t count) {
  cl_int error = CL_SUCCESS;
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &error);
  check(error, "uploading");
  return buffer;
}

static void run_clblast(size_t m, size_t n, float* x, float* y, float* a, char** parameters) {
  cl_int error = CL_SUCCESS;
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  check(error, "making a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
  check(error, "making a queue");

  const char* names[] = {"WGS1", "WGS2", "WPT"};
  size_t values[3];
  for (int i = 0; i < 3; ++i) values[i] = strtoul(parameters[i], NULL, 10);
  check(CLBlastOverrideParameters(device, "Xger", CLBlastPrecisionSingle, 3, names, values),
        "setting the parameters");

  cl_mem buffers[] = {upload(context, x, m), upload(context, y, n), upload(context, a, m * n)};
  double start = 0;
  for (int launch = 0; launch <= timed_launches; ++launch) {
    check(CLBlastSger(CLBlastLayoutRowMajor, m, n, alpha, buffers[0], 0, 1, buffers[1], 0, 1,
                      buffers[2], 0, n, &queue, NULL),
          "CLBlastSger");
    /* The first launch compiles, and each changes A: it gives the result, and the rest the time. */
    if (launch > 0) continue;
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, m * n * sizeof *a, a, 0, NULL, NULL),
          "downloading");
    start = microseconds();
  }
  check(clFinish(queue), "waiting");
  printf("time_us=%.3f\n", (microseconds() - start) / timed_launches);
}

int main(int argc, char** argv) {
  if (argc != 4 && argc != 7) {
    fputs("usage: xger M N FILE [WGS1 WGS2 WPT]\n", stderr);
    return 2;
  }
  const size_t m = strtoul(argv[1], NULL, 10);
  const size_t n = strtoul(argv[2], NULL, 10);
  srand48(1);
  float* x = random_values(m);
  float* y = random_values(n);
  float* a = random_values(m * n);
  if (argc == 7) {
    run_clblast(m, n, x, y, a, argv + 4);
  } else {
    for (size_t i = 0; i < m * n; ++i) a[i] += alpha * x[i / n] * y[i % n];
  }
  FILE* file = fopen(argv[3], "wb");
  if (file == NULL || fwrite(a, sizeof *a, m * n, file) != m * n || fclose(file) != 0) {
    perror(argv[3]);
    return 1;
  }
  return 0;
}
