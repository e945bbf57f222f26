// Ranks that sleep and then meet, step after step.
// usage: lockstep allreduce|exchange STEPS MILLISECONDS_FOR_EACH_RANK...
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const long steps = strtol(argv[2], NULL, 10);
  const long milliseconds = strtol(argv[3 + rank], NULL, 10);
  MPI_Barrier(MPI_COMM_WORLD);
  for (long step = 0; step < steps; ++step) {
    int value = 1;
    usleep(milliseconds * 1000);
    if (strcmp(argv[1], "allreduce") == 0) {
      MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    } else {
      MPI_Sendrecv_replace(&value, 1, MPI_INT, rank ^ 1, 0, rank ^ 1, 0, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
    }
  }
  return MPI_Finalize();
}
