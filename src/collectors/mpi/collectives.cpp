// Many arguments mean something only at the root, or only without MPI_IN_PLACE. Elsewhere they may
// be garbage, and are not touched.
#include "collectors/mpi/collectives.h"

#include <utility>

#include "collectors/mpi/communicators.h"

namespace accelkit::mpi {
namespace {

int rank_in(Handle comm) {
  return ask<int>(library().comm_rank, comm);
}

bool is_inter(Handle comm) {
  return ask<int>(library().comm_test_inter, comm) != 0;
}

// The ranks that a buffer has a block for.
struct Blocks {
  int count;
  const Handle* grid = nullptr;  // at whose edges some blocks are not used

  [[nodiscard]] bool is_used(int index) const {
    if (grid == nullptr) return true;
    int sides[2]{};
    library().cart_shift(*grid, index / 2, 1, &sides[0], &sides[1]);
    return sides[index % 2] != library().abi.no_process;
  }

  template <class Size>
  [[nodiscard]] uint64_t sum(Size size_of) const {
    uint64_t total = 0;
    for (int i = 0; i < count; ++i) total += is_used(i) ? size_of(i) : 0;
    return total;
  }

  [[nodiscard]] uint64_t bytes(Count each, Handle type) const {
    const uint64_t used = grid == nullptr ? count : sum([](int) { return 1; });
    return bytes_of(each * static_cast<Count>(used), type);
  }
  [[nodiscard]] uint64_t bytes(Counts counts, Handle type) const {
    return bytes_of(static_cast<Count>(sum([&](int i) { return counts[i]; })), type);
  }
  [[nodiscard]] uint64_t bytes(Counts counts, Handles types) const {
    return sum([&](int i) { return bytes_of(counts[i], types[i]); });
  }
};

Blocks own_group(Handle comm) {
  return {ask<int>(library().comm_size, comm)};
}

Blocks peers_in(Handle comm) {
  return is_inter(comm) ? Blocks{ask<int>(library().comm_remote_size, comm)} : own_group(comm);
}

struct Partners {
  Blocks sources;
  Blocks targets;
};

Partners partners_in(const Handle& comm, With whom) {
  const auto both = [](Blocks blocks) { return Partners{blocks, blocks}; };
  if (whom == With::all) return both(peers_in(comm));
  const Library& mpi = library();
  const int topology = ask<int>(mpi.topo_test, comm);
  if (topology == mpi.abi.cartesian) return both({2 * ask<int>(mpi.cartdim_get, comm), &comm});
  if (topology == mpi.abi.graph)
    return both({ask<int>(mpi.graph_neighbors_count, comm, rank_in(comm))});
  Partners partners{};
  ask<int>(mpi.dist_graph_neighbors_count, comm, &partners.sources.count, &partners.targets.count);
  return partners;
}

// The root of an intracommunicator is a member too. On the root's side of an intercommunicator,
// the other ranks are neither.
struct Role {
  bool is_root;
  bool is_member;
};

Role count_rooted(Record& record, int root, Handle comm) {
  count_collective(record, comm);
  if (root < 0) return {root == library().abi.own_root, false};
  record.peer = root;
  return {!is_inter(comm) && root == rank_in(comm), true};
}

Count own_count(Count count, Handle /*comm*/) {
  return count;
}

Count own_count(Counts counts, Handle comm) {
  return counts[rank_in(comm)];
}

template <class Sizes>
void gather_at_root(Record& record, Buffer from, Count send_count, Handle send_type, Sizes counts,
                    Handle type, int root, Handle comm) {
  const Role role = count_rooted(record, root, comm);
  if (role.is_root) record.received_bytes = peers_in(comm).bytes(counts, type);
  if (!role.is_member) return;
  record.sent_bytes = role.is_root && from.is_in_place ? bytes_of(own_count(counts, comm), type)
                                                       : bytes_of(send_count, send_type);
}

template <class Sizes>
void gather_everywhere(Record& record, Buffer from, Count send_count, Handle send_type,
                       Sizes counts, Handle type, Handle comm, With whom) {
  count_collective(record, comm);
  record.received_bytes = partners_in(comm, whom).sources.bytes(counts, type);
  record.sent_bytes =
      from.is_in_place ? bytes_of(own_count(counts, comm), type) : bytes_of(send_count, send_type);
}

template <class Sizes, class Types>
void exchange_blocks(Record& record, Buffer from, Sizes send_counts, Types send_types, Sizes counts,
                     Types types, Handle comm, With whom) {
  count_collective(record, comm);
  const Partners partners = partners_in(comm, whom);
  record.received_bytes = partners.sources.bytes(counts, types);
  record.sent_bytes =
      from.is_in_place ? record.received_bytes : partners.targets.bytes(send_counts, send_types);
}

template <class Sizes>
void reduce_and_scatter(Record& record, Sizes counts, Handle type, Handle comm) {
  count_collective(record, comm);
  record.sent_bytes = own_group(comm).bytes(counts, type);
  record.received_bytes = bytes_of(own_count(counts, comm), type);
}

}  // namespace

void barrier(Record& record, Handle comm) {
  count_collective(record, comm);
}

void broadcast(Record& record, Unused, Count count, Handle type, int root, Handle comm) {
  const Role role = count_rooted(record, root, comm);
  if (role.is_root) {
    record.sent_bytes = bytes_of(count, type);
  } else if (role.is_member) {
    record.received_bytes = bytes_of(count, type);
  }
}

void reduce(Record& record, Unused, Unused, Count count, Handle type, Unused, int root,
            Handle comm) {
  const Role role = count_rooted(record, root, comm);
  if (role.is_member) record.sent_bytes = bytes_of(count, type);
  if (role.is_root) record.received_bytes = bytes_of(count, type);
}

void all_reduce(Record& record, Unused, Unused, Count count, Handle type, Unused, Handle comm) {
  count_collective(record, comm);
  record.sent_bytes = record.received_bytes = bytes_of(count, type);
}

void exclusive_scan(Record& record, Unused, Unused, Count count, Handle type, Unused, Handle comm) {
  all_reduce(record, {}, {}, count, type, {}, comm);
  if (rank_in(comm) == 0) record.received_bytes = 0;
}

void reduce_scatter(Record& record, Unused, Unused, Counts counts, Handle type, Unused,
                    Handle comm) {
  reduce_and_scatter(record, counts, type, comm);
}

void reduce_scatter_block(Record& record, Unused, Unused, Count count, Handle type, Unused,
                          Handle comm) {
  reduce_and_scatter(record, count, type, comm);
}

void gather(Record& record, Buffer from, Count send_count, Handle send_type, Unused, Count count,
            Handle type, int root, Handle comm) {
  gather_at_root(record, from, send_count, send_type, count, type, root, comm);
}

void gather_v(Record& record, Buffer from, Count send_count, Handle send_type, Unused,
              Counts counts, Unused, Handle type, int root, Handle comm) {
  gather_at_root(record, from, send_count, send_type, counts, type, root, comm);
}

// A scatter is a gather backwards.
void scatter(Record& record, Unused, Count count, Handle type, Buffer to, Count receive_count,
             Handle receive_type, int root, Handle comm) {
  gather_at_root(record, to, receive_count, receive_type, count, type, root, comm);
  std::swap(record.sent_bytes, record.received_bytes);
}

void scatter_v(Record& record, Unused, Counts counts, Unused, Handle type, Buffer to,
               Count receive_count, Handle receive_type, int root, Handle comm) {
  gather_at_root(record, to, receive_count, receive_type, counts, type, root, comm);
  std::swap(record.sent_bytes, record.received_bytes);
}

template <With Whom>
void Everyone<Whom>::gather(Record& record, Buffer from, Count send_count, Handle send_type, Unused,
                            Count count, Handle type, Handle comm) {
  gather_everywhere(record, from, send_count, send_type, count, type, comm, Whom);
}

template <With Whom>
void Everyone<Whom>::gather_v(Record& record, Buffer from, Count send_count, Handle send_type,
                              Unused, Counts counts, Unused, Handle type, Handle comm) {
  gather_everywhere(record, from, send_count, send_type, counts, type, comm, Whom);
}

template <With Whom>
void Everyone<Whom>::exchange(Record& record, Buffer from, Count send_count, Handle send_type,
                              Unused, Count count, Handle type, Handle comm) {
  exchange_blocks(record, from, send_count, send_type, count, type, comm, Whom);
}

template <With Whom>
void Everyone<Whom>::exchange_v(Record& record, Buffer from, Counts send_counts, Unused,
                                Handle send_type, Unused, Counts counts, Unused, Handle type,
                                Handle comm) {
  exchange_blocks(record, from, send_counts, send_type, counts, type, comm, Whom);
}

template <With Whom>
void Everyone<Whom>::exchange_w(Record& record, Buffer from, Counts send_counts, Unused,
                                Handles send_types, Unused, Counts counts, Unused, Handles types,
                                Handle comm) {
  exchange_blocks(record, from, send_counts, send_types, counts, types, comm, Whom);
}

template struct Everyone<With::all>;
template struct Everyone<With::neighbours>;

}  // namespace accelkit::mpi
