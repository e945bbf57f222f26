#include "analysis/collectives.h"

#include <map>

#include "analysis/communication.h"
#include "model/sorted_rows.h"

namespace accelkit {
namespace {

void add_collective_calls(const Trace& trace, Kind kind, Column<RowIndex> rows, std::vector<CollectiveCall>& all) {
  const Events& events = trace[kind];
  const bool is_kernel = kind == Kind::kernel;
  const bool is_numbered = events.fields().has(Value::sequence);
  // Ranks launch in the same order, but kernels on separate streams need not start in it.
  sort_rows(rows, [&](RowIndex row) {
    return std::pair(is_kernel ? events[Value::correlation][row] : 0, events.start(row));
  });
  const auto member_of = [&](RowIndex row) {
    return is_kernel ? trace.devices[events[Ref::device][row]].physical
                     : trace.pid(trace.thread(kind, row));
  };
  const bool has_several =
      std::ranges::any_of(rows, [&](RowIndex row) { return member_of(row) != member_of(rows[0]); });
  std::map<std::pair<int64_t, uint64_t>, int64_t> counts;
  for (const RowIndex row : rows) {
    const int64_t member = has_several ? member_of(row) : no_value;
    const int64_t communicator = is_numbered ? events[Value::communicator][row] : no_value;
    const int64_t sequence = is_numbered ? events[Value::sequence][row] : no_value;
    const bool is_counted = communicator == no_value || sequence == no_value;
    // Ranks may run one numbered collective with different kernels, but Ascend numbers each kind.
    const std::string& name = trace.name(kind, row);
    const bool has_own_numbers = is_counted || name.starts_with("hcom_");
    const uint64_t series = static_cast<uint64_t>(communicator) * 0x9e3779b97f4a7c15 +
                            (has_own_numbers ? std::hash<std::string>()(name) : 0) +
                            (is_kernel ? 2 : 0) + (is_counted ? 1 : 0);
    all.push_back({kind, row, member, communicator, series,
                   is_counted ? ++counts[{member, series}] : sequence, is_counted});
  }
}

void measure_own_times(const Trace& trace, std::vector<CollectiveCall>& all) {
  const auto start_of = [&](RowIndex i) { return trace[all[i].kind].start(all[i].row); };
  std::map<int64_t, int64_t> covered_to;  // by member
  for (const RowIndex i : sorted_rows(all.size(), start_of)) {
    int64_t& covered = covered_to.try_emplace(all[i].member, no_value).first->second;
    const int64_t start = std::max(covered, start_of(i));
    covered = std::max(start, trace[all[i].kind].end(all[i].row));
    all[i].own_time = covered - start;
  }
}

}  // namespace

bool holds_host(const Trace& trace, RowIndex call) {
  const std::string& name = trace.name(Kind::communication, call);
  return trace[Kind::communication][Ref::exchange][call] !=
             static_cast<uint32_t>(Exchange::other) &&
         (name.starts_with("MPI_") || name.starts_with("gloo:"));
}

bool needs_all_ranks(const Trace& trace, RowIndex call) {
  const std::string& name = trace.name(Kind::communication, call);
  return !name.ends_with("_init") &&
         std::ranges::any_of(std::array{"MPI_All", "MPI_Barrier", "MPI_Reduce_scatter", "gloo:all",
                                        "gloo:barrier", "gloo:reduce_scatter"},
                             [&](const char* start) { return name.starts_with(start); });
}

void add_collective_needs(Needs& needs) {
  needs.add(std::array{Kind::kernel, Kind::communication},
            {Value::start, Value::duration, Ref::name, Ref::exchange});
  // Not the kernels' numbers, which most sources lack. Those that have them add them to the
  // exchange.
  needs.add(Kind::kernel, {Value::correlation, Ref::device});
  needs.add(Kind::communication, {Value::communicator, Value::sequence, Ref::thread});
}

std::vector<CollectiveCall> find_collective_calls(const Trace& trace) {
  std::vector<CollectiveCall> all;
  for (const Kind kind : {Kind::kernel, Kind::communication}) {
    Column<RowIndex> rows;
    for (RowIndex row = 0; row < trace[kind].size(); ++row) {
      if (kind == Kind::kernel ? is_communication(trace[kind], row) : needs_all_ranks(trace, row)) {
        rows.push_back(row);
      }
    }
    add_collective_calls(trace, kind, std::move(rows), all);
  }
  measure_own_times(trace, all);
  return all;
}

}  // namespace accelkit
