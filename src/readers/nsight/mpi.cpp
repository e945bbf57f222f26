#include "readers/nsight/mpi.h"

#include "base/error.h"
#include "trace/communication.h"

namespace accelkit::nsight {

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
                      {Value::tag, table.optional("tag")},
                      {Value::peer, fmt::format("ifnull({}, {})", table.optional("remoteRank"),
                                                table.optional("rootRank"))}});
  scan.refs = {table.ref(Ref::name, table.required("textId"), &Catalog::name),
               table.ref(Ref::thread, table.optional("globalTid"), &Catalog::thread),
               {Ref::exchange, "0", [=](int64_t) { return static_cast<uint32_t>(exchange); }}};
  Events calls(needs[Kind::communication] | Fields{Ref::name});
  sqlite::scan_table(table.database, scan, calls);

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
