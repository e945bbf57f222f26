// A library with an MPI of its own, whose handles no other would understand. Without PMPI it is
// like the serial stand-ins that solvers ship.

// NOLINTBEGIN(readability-identifier-naming)
#ifdef WITH_PMPI
int PMPI_Comm_size(long comm, int* size) {
  *size = 1;
  return comm == 0x123456789 ? 0 : 1;
}
#endif

int MPI_Allreduce(const int* from, int* to, int count, long type, long operation, long comm) {
  *to = *from;
  return count == 1 && type == -5 && operation == 6 && comm == 0x123456789 ? 0 : 1;
}
// NOLINTEND(readability-identifier-naming)

int reduce_alone(int value) {
  int result = 0;
  return MPI_Allreduce(&value, &result, 1, -5, 6, 0x123456789) == 0 ? result : -1;
}
