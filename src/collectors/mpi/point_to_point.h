// Describers of the calls between two ranks. Each serves the non-blocking form too.
#pragma once

#include "collectors/mpi/arguments.h"

namespace accelkit::mpi {

void send(Record& record, Unused, Count count, Handle type, int peer, int tag, Handle comm);
void post_receive(Record& record, Unused, Count count, Handle type, int peer, int tag, Handle comm);
void receive(Record& record, Unused, Unused, Unused, Unused, Unused, Handle comm,
             const Status* status);
void post_matched_receive(Record& record, Unused, Count count, Handle type);
void matched_receive(Record& record, Unused, Unused, Unused, Unused, const Status* status);
void probe(Record& record, int peer, int tag, Handle comm);

// The peer and the tag are those of the sending half.
void swap(Record& record, Unused, Count count, Handle type, int peer, int tag, Unused, Unused,
          Unused, Unused, Unused, Handle comm, const Status* status);
void post_swap(Record& record, Unused, Count count, Handle type, int peer, int tag, Unused,
               Count receive_count, Handle receive_type, int source, Unused, Handle comm);
void replace(Record& record, Unused, Count count, Handle type, int peer, int tag, Unused, Unused,
             Handle comm, const Status* status);
void post_replace(Record& record, Unused, Count count, Handle type, int peer, int tag, int source,
                  Unused, Handle comm);

// A persistent request is described when it is made, and recorded each time that it is started.
void prepare_send(Record& record, Unused, Count count, Handle type, int peer, int tag, Handle comm,
                  Handles request);
void prepare_receive(Record& record, Unused, Count count, Handle type, int peer, int tag,
                     Handle comm, Handles request);
void start_one(Record& record, Handles request);
void start_all(Record& record, int count, Handles requests);
void forget_request(Handle request);

}  // namespace accelkit::mpi
