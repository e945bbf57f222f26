// Describers of collectives. Each serves the non-blocking form too. Bytes are those of this rank's
// send and receive buffers, its own share included, and the same with MPI_IN_PLACE as without.
#pragma once

#include "collectors/mpi/arguments.h"

namespace accelkit::mpi {

void barrier(Record& record, Handle comm);
void broadcast(Record& record, Unused, Count count, Handle type, int root, Handle comm);

void reduce(Record& record, Unused, Unused, Count count, Handle type, Unused, int root,
            Handle comm);
void all_reduce(Record& record, Unused, Unused, Count count, Handle type, Unused, Handle comm);
void exclusive_scan(Record& record, Unused, Unused, Count count, Handle type, Unused, Handle comm);
void reduce_scatter(Record& record, Unused, Unused, Counts counts, Handle type, Unused,
                    Handle comm);
void reduce_scatter_block(Record& record, Unused, Unused, Count count, Handle type, Unused,
                          Handle comm);

void gather(Record& record, Buffer from, Count send_count, Handle send_type, Unused, Count count,
            Handle type, int root, Handle comm);
void gather_v(Record& record, Buffer from, Count send_count, Handle send_type, Unused,
              Counts counts, Unused, Handle type, int root, Handle comm);
void scatter(Record& record, Unused, Count count, Handle type, Buffer to, Count receive_count,
             Handle receive_type, int root, Handle comm);
void scatter_v(Record& record, Unused, Counts counts, Unused, Handle type, Buffer to,
               Count receive_count, Handle receive_type, int root, Handle comm);

// With every rank, or with the neighbours in the communicator's topology.
enum class With { all, neighbours };

template <With Whom>
struct Everyone {
  static void gather(Record& record, Buffer from, Count send_count, Handle send_type, Unused,
                     Count count, Handle type, Handle comm);
  static void gather_v(Record& record, Buffer from, Count send_count, Handle send_type, Unused,
                       Counts counts, Unused, Handle type, Handle comm);
  static void exchange(Record& record, Buffer from, Count send_count, Handle send_type, Unused,
                       Count count, Handle type, Handle comm);
  static void exchange_v(Record& record, Buffer from, Counts send_counts, Unused, Handle send_type,
                         Unused, Counts counts, Unused, Handle type, Handle comm);
  static void exchange_w(Record& record, Buffer from, Counts send_counts, Unused,
                         Handles send_types, Unused, Counts counts, Unused, Handles types,
                         Handle comm);
};

using All = Everyone<With::all>;
using Neighbours = Everyone<With::neighbours>;

}  // namespace accelkit::mpi
