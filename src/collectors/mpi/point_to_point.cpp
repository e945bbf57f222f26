#include "collectors/mpi/point_to_point.h"

#include <algorithm>

#include "collectors/address_map.h"
#include "collectors/lock.h"
#include "collectors/mpi/communicators.h"

namespace accelkit::mpi {
namespace {

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit AddressMap<Record> prepared;

uint64_t bytes_with(int peer, Count count, Handle type) {
  return peer == library().abi.no_process ? 0 : bytes_of(count, type);
}

uint64_t bytes_in(const Status* status) {
  const auto bytes = ask<int64_t>(library().get_elements, status, library().byte);
  return bytes < 0 ? capture::unknown_bytes : bytes;
}

int field_of(const Status* status, size_t offset) {
  int value = 0;
  memcpy(&value, reinterpret_cast<const char*>(status) + offset, sizeof value);
  return std::max(value, -1);
}

void remember(const Record& record, Handle request) {
  const Lock lock(mutex);
  if (Record* kept = prepared.find_or_add(std::bit_cast<const void*>(request))) *kept = record;
}

}  // namespace

void probe(Record& record, int peer, int tag, Handle comm) {
  record.communicator = identity_of(comm);
  record.peer = std::max(peer, -1);
  record.tag = std::max(tag, -1);
}

void send(Record& record, Unused, Count count, Handle type, int peer, int tag, Handle comm) {
  probe(record, peer, tag, comm);
  record.sent_bytes = bytes_with(peer, count, type);
}

void post_receive(Record& record, Unused, Count count, Handle type, int peer, int tag,
                  Handle comm) {
  probe(record, peer, tag, comm);
  record.received_bytes = bytes_with(peer, count, type);
}

void receive(Record& record, Unused, Unused, Unused, Unused, Unused, Handle comm,
             const Status* status) {
  matched_receive(record, {}, {}, {}, {}, status);
  record.communicator = identity_of(comm);
}

void post_matched_receive(Record& record, Unused, Count count, Handle type) {
  record.received_bytes = bytes_of(count, type);
}

void matched_receive(Record& record, Unused, Unused, Unused, Unused, const Status* status) {
  record.peer = field_of(status, library().abi.status_source_offset);
  record.tag = field_of(status, library().abi.status_tag_offset);
  record.received_bytes = bytes_in(status);
}

void swap(Record& record, Unused, Count count, Handle type, int peer, int tag, Unused, Unused,
          Unused, Unused, Unused, Handle comm, const Status* status) {
  replace(record, {}, count, type, peer, tag, {}, {}, comm, status);
}

void post_swap(Record& record, Unused, Count count, Handle type, int peer, int tag, Unused,
               Count receive_count, Handle receive_type, int source, Unused, Handle comm) {
  send(record, {}, count, type, peer, tag, comm);
  record.received_bytes = bytes_with(source, receive_count, receive_type);
}

void replace(Record& record, Unused, Count count, Handle type, int peer, int tag, Unused, Unused,
             Handle comm, const Status* status) {
  send(record, {}, count, type, peer, tag, comm);
  record.received_bytes = bytes_in(status);
}

void post_replace(Record& record, Unused, Count count, Handle type, int peer, int tag, int source,
                  Unused, Handle comm) {
  post_swap(record, {}, count, type, peer, tag, {}, count, type, source, {}, comm);
}

void prepare_send(Record& record, Unused, Count count, Handle type, int peer, int tag, Handle comm,
                  Handles request) {
  send(record, {}, count, type, peer, tag, comm);
  remember(record, request[0]);
}

void prepare_receive(Record& record, Unused, Count count, Handle type, int peer, int tag,
                     Handle comm, Handles request) {
  post_receive(record, {}, count, type, peer, tag, comm);
  remember(record, request[0]);
}

void start_one(Record& record, Handles request) {
  start_all(record, 1, request);
}

void start_all(Record& record, int count, Handles requests) {
  const Lock lock(mutex);
  for (int i = 0; i < count; ++i) {
    const Record* known = prepared.find(std::bit_cast<const void*>(requests[i]));
    if (known == nullptr) {
      record.sent_bytes = record.received_bytes = capture::unknown_bytes;
      record.communicator = 0;
      record.peer = record.tag = -1;
      return;
    }
    record.sent_bytes += known->sent_bytes;
    record.received_bytes += known->received_bytes;
    // What the requests do not have in common is left out.
    record.communicator =
        i == 0 || record.communicator == known->communicator ? known->communicator : 0;
    record.peer = i == 0 || record.peer == known->peer ? known->peer : -1;
    record.tag = i == 0 || record.tag == known->tag ? known->tag : -1;
  }
}

void forget_request(Handle request) {
  const Lock lock(mutex);
  prepared.erase(std::bit_cast<const void*>(request));
}

}  // namespace accelkit::mpi
