// Stands for NVBit's mem_trace, which needs a GPU: it prints through the same calls.
#include <stdio.h>

void nvbit_at_init(void) {
  puts("TOOL_VERBOSE = 0 - Enable verbosity inside the tool");
}

// NOLINTNEXTLINE(readability-identifier-naming): the name that the driver calls
int InitializeInjection(void) {
  nvbit_at_init();
  return 1;
}

void print_launch(unsigned long context, const char* name, long id) {
  printf(
      "MEMTRACE: CTX 0x%016lx - LAUNCH - Kernel pc 0x00007f0000001000 - Kernel name %s - grid "
      "launch id %ld - grid size 2,1,1 - block size 32,1,1 - nregs 8 - shmem 0 - cuda stream id "
      "0\n",
      context, name, id);
}

void print_line(const char* line) {
  printf("MEMTRACE: %s\n", line);
}
