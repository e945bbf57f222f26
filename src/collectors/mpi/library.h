// The MPI library of this process, and the questions that we ask it. All are answered locally.
#pragma once

#include "collectors/mpi/abi.h"

namespace accelkit::mpi {

struct Library {
  Abi abi;
  const char* path;
  Handle world;
  Handle self;
  Handle no_communicator;
  Handle no_request;
  Handle byte;

  // These abort the program if a handle is not valid, so ask only about those that MPI accepted.
  int (*comm_size)(Handle, int*);
  int (*comm_rank)(Handle, int*);
  int (*comm_test_inter)(Handle, int*);
  int (*comm_remote_size)(Handle, int*);
  int (*comm_group)(Handle, Handle*);
  int (*comm_remote_group)(Handle, Handle*);
  int (*group_size)(Handle, int*);
  int (*group_translate_ranks)(Handle, int, const int*, Handle, int*);
  int (*group_free)(Handle*);
  int (*type_size)(Handle, int64_t*);
  int (*get_elements)(const Status*, Handle, int64_t*);
  int (*topo_test)(Handle, int*);
  int (*cartdim_get)(Handle, int*);
  int (*cart_shift)(Handle, int, int, int*, int*);
  int (*graph_neighbors_count)(Handle, int, int*);
  int (*dist_graph_neighbors_count)(Handle, int*, int*, int*);
};

// Whether the calls that the code at `caller` makes can be recorded. The first MPI that is called
// starts the capture, and becomes library(). It is not so for a stand-in without PMPI, an unknown
// ABI, a second MPI in the process, or a rank that was not chosen.
bool attach(const void* caller);

// Only attach() writes it.
[[gnu::visibility("hidden")]] inline constinit Library the_library{};

inline const Library& library() {
  return the_library;
}

template <class Result, class... Parameters, class... Arguments>
Result ask(int (*query)(Parameters...), Arguments... arguments) {
  Result result{};
  query(arguments..., &result);
  return result;
}

}  // namespace accelkit::mpi
