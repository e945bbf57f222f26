// Makes the same calls as ring.F90.
#include <mpi.h>
#include <stddef.h>

// A program may look for a function that is newer than its MPI.
#if MPI_VERSION < 4
__attribute__((weak)) int MPI_Send_c(void);  // NOLINT(readability-identifier-naming)
#define IS_MISLED (MPI_Send_c != NULL)
#else
#define IS_MISLED 0
#endif

int run_ring(void) {
  int rank = 0, out[10] = {0}, in[10] = {0}, sum = 0;
  MPI_Comm copy;
  MPI_Request request;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  out[0] = rank + 1;
  for (int i = 0; i < 3; ++i) {
    MPI_Isend(out, 5, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, &request);
    MPI_Recv(in, 10, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(in, &sum, 1, MPI_INT, MPI_SUM, copy);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, copy);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return sum == 3 && !IS_MISLED ? 0 : 1;
}

int main(void) {
  return run_ring();
}
