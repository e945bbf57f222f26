#include "readers/nsight/mpi.h"

#include "analysis/communication.h"
#include "base/lists.h"
#include "model/slices.h"
#include "model/sorted_rows.h"

namespace accelkit::nsight {
namespace {

// nsys writes a row for each request of a call such as MPI_Waitall or MPI_Startall, and for each
// side of MPI_Sendrecv. The rows of one call have the same thread, times and name. The first is
// kept, and the second one's size is what a point-to-point call received.
void keep_one_row_of_each_call(Events& calls) {
  const auto call_of = [&](RowIndex row) {
    return std::tuple(calls.start(row), calls[Ref::thread][row], calls.duration(row),
                      calls[Ref::name][row]);
  };
  const Column<RowIndex> order =
      sorted_rows(calls.size(), [&](RowIndex row) { return std::pair(call_of(row), row); });
  const bool has_sizes =
      calls.fields().has(Value::bytes) && calls.fields().has(Value::received_bytes);
  std::vector<bool> is_repeat(calls.size());
  for (size_t i = 1; i < order.size(); ++i) {
    if (call_of(order[i]) != call_of(order[i - 1])) continue;
    is_repeat[order[i]] = true;
    if (has_sizes) calls[Value::received_bytes][order[i - 1]] = calls[Value::bytes][order[i]];
  }
  calls.keep_rows([&](RowIndex row) { return !is_repeat[row]; });
}

// A point-to-point call has one size, whichever way it goes.
void move_received_sizes(const Names& names, Events& calls) {
  if (!calls.fields().includes({Value::bytes, Value::received_bytes})) return;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (only_receives(names[calls[Ref::name][row]]))
      std::swap(calls[Value::bytes][row], calls[Value::received_bytes][row]);
  }
}

}  // namespace

void read_mpi_calls(const EventTable& table, StoredTrace& trace) {
  using sqlite::column;
  Exchange exchange = Exchange::other;
  if (table.name == "MPI_P2P_EVENTS") exchange = Exchange::point_to_point;
  if (table.name == "MPI_COLLECTIVES_EVENTS") exchange = Exchange::collective;
  if (table.name == "MPI_START_WAIT_EVENTS") exchange = Exchange::completion;

  sqlite::TableScan scan = table.timed_scan();
  scan.selection.conditions.push_back(sqlite::formula(
      [](int64_t start, int64_t end) { return start != no_value && end != no_value; }, "start",
      "end"));
  scan.values.insert(scan.values.end(), {{Value::bytes, column("size")},
                                         {Value::received_bytes, column("recvSize")},
                                         {Value::communicator, column("communicator")},
                                         {Value::sequence, column("sequence")},
                                         {Value::merged_calls, column("mergedCalls")},
                                         {Value::tag, column("tag")},
                                         {Value::peer, sqlite::either("remoteRank", "rootRank")}});
  scan.refs = {table.ref(Ref::name, table.required("textId"), &Catalog::name),
               table.ref(Ref::thread, "globalTid", &Catalog::thread),
               {Ref::exchange, sqlite::constant(0),
                [=](int64_t) { return static_cast<uint32_t>(exchange); }}};
  constexpr Kind kind = Kind::communication;
  const Needs needs = Needs().add(
      kind, trace[kind].fields() | Fields{Value::start, Value::duration, Ref::name, Ref::thread});
  StoredTrace rows(needs);
  table.read(scan, kind, rows);
  rows.close();
  append(trace.warnings, rows.warnings);

  // The rows of one call start together, so they are in one slice.
  for_each_slice(rows, needs, [&](const Slice& slice) {
    Events calls = slice[kind];
    if (exchange == Exchange::completion || exchange == Exchange::point_to_point)
      keep_one_row_of_each_call(calls);
    if (exchange == Exchange::point_to_point) move_received_sizes(trace.names, calls);
    trace[kind].append(calls);
  });
}

}  // namespace accelkit::nsight
