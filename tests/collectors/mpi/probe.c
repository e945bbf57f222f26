// Has no MPI, and looks for one in both of the usual ways.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdio.h>

// NOLINTBEGIN(readability-identifier-naming)
__attribute__((weak)) int MPI_Init(int* argc, char*** argv);
__attribute__((weak)) int PMPI_Finalize(void);
// NOLINTEND(readability-identifier-naming)

int main(void) {
  if (MPI_Init != NULL || PMPI_Finalize != NULL) puts("a weak reference is bound");
  if (dlsym(RTLD_DEFAULT, "MPI_Init") != NULL) puts("dlsym finds MPI_Init");
  if (dlsym(dlopen(NULL, RTLD_LAZY), "PMPI_Send") != NULL) puts("dlsym finds PMPI_Send");
  puts("done");
}
