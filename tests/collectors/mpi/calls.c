// Two ranks make every kind of call. Beside each stands the record that it should give, which is
// written to expected-RANK: event, bytes sent, bytes received, peer and tag, with -1 for none.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(performance-no-int-to-ptr): MPI_IN_PLACE
#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL

static FILE* expected;
static int rank, other;
static int out[64], in[64];
static MPI_Request request;
static const int counts[2] = {1, 3}, places[2] = {0, 16};

static void expect(const char* event, long sent, long received, int peer, int tag) {
  fprintf(expected, "MPI_%s %ld %ld %d %d\n", event, sent, received, peer, tag);
}

#define CALL(sent, received, peer, tag, name, ...) \
  (MPI_##name(__VA_ARGS__), expect(#name, sent, received, peer, tag))
#define COMPLETE(name, ...) CALL(0, 0, -1, -1, name, __VA_ARGS__)
#define WAIT() COMPLETE(Wait, &request, MPI_STATUS_IGNORE)
#define BOTH(sent, received, root, blocking, immediate, ...) \
  (CALL(sent, received, root, -1, blocking, __VA_ARGS__),    \
   CALL(sent, received, root, -1, immediate, __VA_ARGS__, &request), WAIT())

static int at(int which, int bytes) {
  return rank == which ? bytes : 0;
}

static void sends_and_receives(void) {
  MPI_Status status;
  MPI_Message message;
  int flag = 0;
  MPI_Datatype strided;
  MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Buffer_attach(malloc(4096), 4096);
  if (rank == 0) {
    out[0] = 42;
    CALL(20, 0, 1, 7, Send, out, 5, MPI_INT, 1, 7, WORLD);
    CALL(48, 0, 1, 8, Ssend, out, 2, strided, 1, 8, WORLD);
    CALL(3, 0, 1, 9, Bsend, out, 3, MPI_CHAR, 1, 9, WORLD);
    CALL(16, 0, 1, 10, Issend, out, 2, MPI_DOUBLE, 1, 10, WORLD, &request), WAIT();
  } else {
    CALL(0, 20, 0, 7, Recv, in, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    if (in[0] != 42) abort();
    CALL(0, 0, 0, 8, Probe, 0, 8, WORLD, &status);
    CALL(0, 0, -1, 8, Iprobe, MPI_ANY_SOURCE, 8, WORLD, &flag, &status);
    CALL(0, 48, 0, 8, Recv, in, 64, MPI_INT, 0, 8, WORLD, &status);
    if (!flag || status.MPI_TAG != 8) abort();
    CALL(0, 0, 0, 9, Mprobe, 0, 9, WORLD, &message, &status);
    CALL(0, 3, 0, 9, Mrecv, in, 64, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    CALL(0, 32, 0, -1, Irecv, in, 4, MPI_DOUBLE, 0, MPI_ANY_TAG, WORLD, &request), WAIT();
  }
  CALL(0, 0, -1, 1, Send, out, 5, MPI_INT, MPI_PROC_NULL, 1, WORLD);
  CALL(0, 0, -1, -1, Recv, in, 5, MPI_INT, MPI_PROC_NULL, 1, WORLD, MPI_STATUS_IGNORE);
  CALL(4 + 4 * rank, 4 + 4 * other, other, 2, Sendrecv, out, 1 + rank, MPI_INT, other, 2, in, 9,
       MPI_INT, other, 2, WORLD, MPI_STATUS_IGNORE);
  CALL(12, 12, other, 3, Sendrecv_replace, in, 3, MPI_INT, other, 3, other, 3, WORLD, &status);
  MPI_Type_free(&strided);
}

static void persistent_requests(void) {
  MPI_Request pair[2];
  int flag = 0, index = 0, indices[2];
  MPI_Recv_init(in, 6, MPI_INT, other, 4, WORLD, &pair[0]);
  MPI_Send_init(out, 2, MPI_INT, other, 4, WORLD, &pair[1]);
  CALL(0, 24, other, 4, Start, &pair[0]);
  CALL(8, 0, other, 4, Start, &pair[1]);
  COMPLETE(Waitall, 2, pair, MPI_STATUSES_IGNORE);
  CALL(8, 24, other, 4, Startall, 2, pair);
  COMPLETE(Waitany, 2, pair, &index, MPI_STATUS_IGNORE);
  COMPLETE(Waitsome, 2, pair, &index, indices, MPI_STATUSES_IGNORE);
  COMPLETE(Test, &pair[0], &flag, MPI_STATUS_IGNORE);
  COMPLETE(Testall, 2, pair, &flag, MPI_STATUSES_IGNORE);
  COMPLETE(Testany, 2, pair, &index, &flag, MPI_STATUS_IGNORE);
  COMPLETE(Testsome, 2, pair, &index, indices, MPI_STATUSES_IGNORE);
  MPI_Request_free(&pair[0]);
  MPI_Request_free(&pair[1]);
}

static void collectives(void) {
  const int own = counts[rank];
  const int each[2] = {own, own};
  const MPI_Datatype types[2] = {MPI_INT, MPI_SHORT}, own_types[2] = {types[rank], types[rank]};
  BOTH(0, 0, -1, Barrier, Ibarrier, WORLD);
  BOTH(at(1, 12), at(0, 12), 1, Bcast, Ibcast, in, 3, MPI_INT, 1, WORLD);
  BOTH(8, at(1, 8), 1, Reduce, Ireduce, out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
  BOTH(16, 16, -1, Allreduce, Iallreduce, out, in, 4, MPI_INT, MPI_SUM, WORLD);
  BOTH(4, 4, -1, Scan, Iscan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
  BOTH(4, at(1, 4), -1, Exscan, Iexscan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
  BOTH(16, 4 * own, -1, Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
  BOTH(24, 12, -1, Reduce_scatter_block, Ireduce_scatter_block, out, in, 3, MPI_INT, MPI_SUM,
       WORLD);
  BOTH(8, at(0, 16), 0, Gather, Igather, out, 2, MPI_INT, in, 2, MPI_INT, 0, WORLD);
  BOTH(4 * own, at(0, 16), 0, Gatherv, Igatherv, out, own, MPI_INT, in, counts, places, MPI_INT, 0,
       WORLD);
  BOTH(at(0, 16), 8, 0, Scatter, Iscatter, out, 2, MPI_INT, in, 2, MPI_INT, 0, WORLD);
  BOTH(at(0, 16), 4 * own, 0, Scatterv, Iscatterv, out, counts, places, MPI_INT, in, own, MPI_INT,
       0, WORLD);
  BOTH(8, 16, -1, Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
  BOTH(4 * own, 16, -1, Allgatherv, Iallgatherv, out, own, MPI_INT, in, counts, places, MPI_INT,
       WORLD);
  BOTH(24, 24, -1, Alltoall, Ialltoall, out, 3, MPI_INT, in, 3, MPI_INT, WORLD);
  BOTH(16, 8 * own, -1, Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, each, places,
       MPI_INT, WORLD);
  BOTH(10, rank == 0 ? 8 : 12, -1, Alltoallw, Ialltoallw, out, counts, places, types, in, each,
       places, own_types, WORLD);
}

static void arguments_that_mean_nothing(void) {
  const int twos[2] = {2, 2};
  if (rank == 0) {
    CALL(4, 16, 0, -1, Gatherv, MPI_IN_PLACE, 9, NO_TYPE, in, counts, places, MPI_INT, 0, WORLD);
    CALL(16, 8, 0, -1, Scatter, out, 2, MPI_INT, MPI_IN_PLACE, 9, NO_TYPE, 0, WORLD);
  } else {
    CALL(12, 0, 0, -1, Gatherv, out, 3, MPI_INT, NULL, NULL, NULL, NO_TYPE, 0, WORLD);
    CALL(0, 8, 0, -1, Scatter, NULL, 9, NO_TYPE, in, 2, MPI_INT, 0, WORLD);
  }
  CALL(8, 16, -1, -1, Allgather, MPI_IN_PLACE, 9, NO_TYPE, in, 2, MPI_INT, WORLD);
  CALL(16, 16, -1, -1, Alltoallv, MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, twos, places, MPI_INT,
       WORLD);
}

static void neighbours(void) {
  MPI_Comm line, graph, arrow;
  const int size = 2, wraps = 0, ends[2] = {1, 2}, edges[2] = {1, 0}, twos[2] = {2, 2}, weight = 1;
  const MPI_Aint offsets[2] = {0, 16};
  const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
  MPI_Cart_create(WORLD, 1, &size, &wraps, 0, &line);
  MPI_Graph_create(WORLD, 2, ends, edges, 0, &graph);
  MPI_Dist_graph_create_adjacent(WORLD, rank, &other, &weight, other, &other, &weight,
                                 MPI_INFO_NULL, 0, &arrow);
  BOTH(8, 8, -1, Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, line);
  BOTH(8, 8, -1, Neighbor_allgatherv, Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, places,
       MPI_INT, graph);
  BOTH(at(0, 12), at(1, 12), -1, Neighbor_alltoall, Ineighbor_alltoall, out, 3, MPI_INT, in, 3,
       MPI_INT, arrow);
  BOTH(4 * counts[other], 4 * counts[rank], -1, Neighbor_alltoallv, Ineighbor_alltoallv, out,
       counts, places, MPI_INT, in, ((int[]){counts[1], counts[0]}), places, MPI_INT, line);
  BOTH(8, 8, -1, Neighbor_alltoallw, Ineighbor_alltoallw, out, twos, offsets, types, in, twos,
       offsets, types, graph);
}

static void across_groups(void) {
  MPI_Comm bridge;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 5, &bridge);
  const int root = rank == 0 ? MPI_ROOT : 0, shown = rank - 1;
  CALL(at(0, 12), at(1, 12), shown, -1, Bcast, in, 3, MPI_INT, root, bridge);
  CALL(at(1, 8), at(0, 8), shown, -1, Gather, out, 2, MPI_INT, in, 2, MPI_INT, root, bridge);
  CALL(8, 8, -1, -1, Allgather, out, 2, MPI_INT, in, 2, MPI_INT, bridge);
}

// The library's own calls are not the program's.
static void file_access(void) {
  MPI_File file;
  if (MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file)) abort();
  MPI_File_write_at_all(file, 16L * rank, out, 4, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void failure(void) {
  MPI_Comm forgiving;
  MPI_Comm_dup(WORLD, &forgiving);
  MPI_Comm_set_errhandler(forgiving, MPI_ERRORS_RETURN);
  if (MPI_Send(out, 1, NO_TYPE, other, 0, forgiving) == MPI_SUCCESS) abort();
  expect("Send", -1, -1, -1, -1);
}

static void mpi_4(void) {
#if MPI_VERSION >= 4
  const MPI_Count large_counts[2] = {1, 3};
  const MPI_Aint offsets[2] = {0, 16};
  MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, large_counts, offsets, MPI_INT, WORLD);
  expect("Allgatherv", 4L * counts[rank], 16, -1, -1);
  MPI_Recv_init_c(in, 5000000000, MPI_BYTE, other, 6, WORLD, &request);
  CALL(0, 5000000000, other, 6, Start, &request);
  CALL(4, 0, other, 6, Send, out, 1, MPI_INT, other, 6, WORLD), WAIT();
  MPI_Request_free(&request);
  MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
  CALL(-1, -1, -1, -1, Start, &request), WAIT();
  MPI_Request_free(&request);
#endif
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(WORLD, &rank);
  other = 1 - rank;
  expected = fopen(rank == 0 ? "expected-0" : "expected-1", "w");
  expect("Init_thread", 0, 0, -1, -1);
  sends_and_receives();
  persistent_requests();
  collectives();
  arguments_that_mean_nothing();
  neighbours();
  across_groups();
  file_access();
  failure();
  mpi_4();
  MPI_Finalize();
  expect("Finalize", 0, 0, -1, -1);
  return fclose(expected);
}
// NOLINTEND(performance-no-int-to-ptr)
