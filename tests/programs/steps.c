/* usage: steps COUNT [ENDING]. Each step is an NVTX range around three launches and a wait, after
 * which the number of finished steps is printed. Then it ends at once, by ENDING:
 *   kill   SIGKILL          exec   becoming `steps COUNT`
 *   idle   queueing three more launches that it never waits for, sleeping, and SIGKILL
 */
#include "device.h"

#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void launch_three(cl_command_queue queue, cl_kernel kernel) {
  const size_t one = 1;
  for (int i = 0; i < 3; ++i) {
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL), "launch");
  }
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  const char* ending = argc > 2 ? argv[2] : "";
  const char* source = "kernel void tick(global uint *c) { c[0] += 1; }\n";
  cl_context context = NULL;
  cl_command_queue queue = open_queue(&context);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build");
  cl_kernel kernel = clCreateKernel(program, "tick", NULL);
  cl_mem counter = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, NULL);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &counter), "clSetKernelArg");

  for (long step = 1; step <= count; ++step) {
    nvtxRangePushA("step");
    launch_three(queue, kernel);
    check(clFinish(queue), "clFinish");
    nvtxRangePop();
    dprintf(STDOUT_FILENO, "%ld\n", step);
  }

  if (strcmp(ending, "exec") == 0) execl(argv[0], argv[0], argv[1], (char*)NULL);
  if (strcmp(ending, "idle") == 0) {
    launch_three(queue, kernel);
    clFlush(queue);
    sleep(1);
  }
  if (ending[0] != '\0') raise(SIGKILL);
  return 0;
}
