#pragma once

#include "readers/nsight/table.h"

namespace accelkit::nsight {

// Adds the calls in one of the MPI_*_EVENTS tables.
void read_mpi_calls(const EventTable& table, StoredTrace& trace);

}  // namespace accelkit::nsight
