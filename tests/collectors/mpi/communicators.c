// Two ranks make communicators in every way. Each gets two reductions whose size is its label:
// below 100 if both ranks are in it.
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static void use(MPI_Comm comm, int label) {
  static unsigned char out[256], in[256];
  for (int i = 0; i < 2; ++i) MPI_Allreduce(out, in, label, MPI_BYTE, MPI_BOR, comm);
}

// The next communicator is likely to get the same handle.
static void use_and_free(MPI_Comm* comm, int label) {
  use(*comm, label);
  MPI_Comm_free(comm);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Comm made, parent;
  MPI_Group both, first;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_group(WORLD, &both);
  MPI_Group_incl(both, 1, (int[]){0}, &first);
  use(WORLD, 1);
  use(MPI_COMM_SELF, 100 + rank);

  // What only one rank makes must not put the two out of step.
  MPI_Comm_split(WORLD, rank == 0 ? 0 : MPI_UNDEFINED, 0, &made);
  if (rank == 0) {
    use(made, 102);
    MPI_Comm_create_group(WORLD, first, 0, &made), use(made, 103);
    MPI_Comm_dup(MPI_COMM_SELF, &made), use(made, 104);
  }

  MPI_Comm_dup(WORLD, &made), use_and_free(&made, 2);
  MPI_Comm_dup(WORLD, &parent), use(parent, 3);
  MPI_Comm_dup_with_info(parent, MPI_INFO_NULL, &made), use_and_free(&made, 4);
  MPI_Comm_idup(WORLD, &made, &request), MPI_Wait(&request, MPI_STATUS_IGNORE), use(made, 5);
  MPI_Comm_split(WORLD, 0, -rank, &made), use_and_free(&made, 6);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made), use(made, 7);
  MPI_Comm_create(WORLD, both, &made), use_and_free(&made, 8);
  MPI_Comm_create_group(WORLD, both, 0, &made), use_and_free(&made, 9);
  MPI_Comm_create_group(WORLD, both, 0, &made), use_and_free(&made, 10);
  MPI_Cart_create(WORLD, 2, (int[]){2, 1}, (int[]){0, 0}, 0, &parent), use(parent, 11);
  MPI_Cart_sub(parent, (int[]){1, 0}, &made), use_and_free(&made, 12);
  MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, (int[]){1 - rank}, (int[]){1}, MPI_INFO_NULL,
                        0, &made);
  use_and_free(&made, 13);

  MPI_Comm_split(WORLD, rank, 0, &made), use(made, 105 + rank);
  MPI_Intercomm_create(made, 0, WORLD, 1 - rank, 0, &parent), use(parent, 14);
  MPI_Intercomm_merge(parent, rank, &made), use_and_free(&made, 15);
  MPI_Comm_dup(parent, &made), use_and_free(&made, 16);
  return MPI_Finalize();
}
