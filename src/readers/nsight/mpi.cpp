#include "readers/nsight/mpi.h"

#include "base/error.h"
#include "analysis/communication.h"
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

}  // namespace

void read_mpi_calls(const EventTable& table, const Needs& needs, Trace& trace) {
  Exchange exchange = Exchange::other;
  if (table.name == "MPI_P2P_EVENTS") exchange = Exchange::point_to_point;
  if (table.name == "MPI_COLLECTIVES_EVENTS") exchange = Exchange::collective;
  if (table.name == "MPI_START_WAIT_EVENTS") exchange = Exchange::completion;

  sqlite::TableScan scan = table.timed_scan();
  scan.condition = "start NOT NULL AND [end] NOT NULL";
  scan.values.insert(scan.values.end(),
                     {{Value::bytes, table.optional("size")},
                      {Value::received_bytes, table.optional("recvSize")},
                      {Value::communicator, table.optional("communicator")},
                      {Value::sequence, table.optional("sequence")},
                      {Value::merged_calls, table.optional("mergedCalls")},
                      {Value::tag, table.optional("tag")},
                      {Value::peer, fmt::format("ifnull({}, {})", table.optional("remoteRank"),
                                                table.optional("rootRank"))}});
  scan.refs = {table.ref(Ref::name, table.required("textId"), &Catalog::name),
               table.ref(Ref::thread, table.optional("globalTid"), &Catalog::thread),
               {Ref::exchange, "0", [=](int64_t) { return static_cast<uint32_t>(exchange); }}};
  Events calls(needs[Kind::communication] |
               Fields{Value::start, Value::duration, Ref::name, Ref::thread});
  sqlite::scan_table(table.database, scan, calls);
  if (exchange == Exchange::completion || exchange == Exchange::point_to_point)
    keep_one_row_of_each_call(calls);

  // A point-to-point call has one size, whichever way it goes.
  const bool splits_sizes = exchange == Exchange::point_to_point &&
                            calls.fields().has(Value::bytes) &&
                            calls.fields().has(Value::received_bytes);
  for (RowIndex row = 0; splits_sizes && row < calls.size(); ++row) {
    if (only_receives(trace.names[calls[Ref::name][row]])) {
      std::swap(calls[Value::bytes][row], calls[Value::received_bytes][row]);
    }
  }
  trace[Kind::communication].append(calls);
}

}  // namespace accelkit::nsight
