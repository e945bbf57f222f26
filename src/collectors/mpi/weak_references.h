#pragma once

namespace accelkit::mpi {

// A program may test a weak reference to learn whether it has MPI, or a new enough one. This sets
// those that only our entry points satisfy back to null. It also runs when we are loaded.
void withdraw_from_weak_references();

}  // namespace accelkit::mpi
