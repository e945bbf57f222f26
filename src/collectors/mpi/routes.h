#pragma once

namespace accelkit::mpi {

struct Route {
  void* target;  // null if there is no such function
  bool is_recorded;
};

// Where a call goes. That depends on who makes it: libraries loaded with RTLD_LOCAL may each have
// an MPI, or a stand-in for one, of their own. `symbol` is a literal.
Route route_of(const char* symbol, const void* caller);

}  // namespace accelkit::mpi
