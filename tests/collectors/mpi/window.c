// Seven barriers, of which the fourth and fifth are inside a range.
#include <mpi.h>
#include <nvtx3/nvToolsExt.h>

int main(int argc, char** argv) {
  MPI_Comm copy;
  MPI_Init(&argc, &argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  for (int i = 1; i <= 7; ++i) {
    if (i == 4) nvtxRangePushA("chosen");
    MPI_Barrier(copy);
    if (i == 5) nvtxRangePop();
  }
  return MPI_Finalize();
}
