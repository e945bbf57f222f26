// Unified memory's migrations and page faults.
#include <algorithm>
#include <map>

#include "base/statistics.h"
#include "model/labels.h"
#include "model/spans.h"
#include "reports/report.h"
#include "reports/summary.h"

namespace accelkit {
namespace {

constexpr size_t listed_addresses = 10;

// A sum stays no_value until something is added to it.
struct Traffic {
  int64_t to_device = no_value;
  int64_t to_host = no_value;
  int64_t host_faults = no_value;
  int64_t device_faults = no_value;
  int64_t time = 0;

  static void add(int64_t& sum, int64_t value) {
    if (value == no_value) return;
    if (sum == no_value) sum = 0;
    accumulate(sum, value);
  }

  [[nodiscard]] Row cells() const {
    return {observed(to_device), observed(to_host), observed(host_faults), observed(device_faults)};
  }

  // Negative if nothing migrated.
  [[nodiscard]] double throughput() const {
    const double bytes = static_cast<double>(std::max<int64_t>(to_device, 0)) +
                         static_cast<double>(std::max<int64_t>(to_host, 0));
    return time > 0 ? bytes * 1e9 / static_cast<double>(time) : -1;
  }
};

Needs needs() {
  return Needs()
      .add(Kind::copy, {Value::duration, Value::bytes, Value::address, Ref::direction})
      .add(std::array{Kind::host_fault, Kind::device_fault}, {Value::address, Value::faults});
}

// Adds each event to traffic_at(its address).
void add_slice(const Slice& trace, const std::function<Traffic&(int64_t)>& traffic_at) {
  const Events& copies = trace[Kind::copy];
  for (RowIndex row = 0; row < copies.size(); ++row) {
    const uint32_t direction = copies[Ref::direction][row];
    if (direction != unified_to_device && direction != unified_to_host) continue;
    Traffic& traffic = traffic_at(copies[Value::address][row]);
    Traffic::add(direction == unified_to_device ? traffic.to_device : traffic.to_host,
                 copies[Value::bytes][row]);
    accumulate(traffic.time, copies.duration(row));
  }
  for (const Kind kind : {Kind::host_fault, Kind::device_fault}) {
    for (RowIndex row = 0; row < trace[kind].size(); ++row) {
      Traffic& traffic = traffic_at(trace[kind][Value::address][row]);
      Traffic::add(kind == Kind::host_fault ? traffic.host_faults : traffic.device_faults,
                   trace[kind][Value::faults][row]);
    }
  }
}

void add_traffic(const StoredTrace& trace, const std::function<Traffic&(int64_t)>& traffic_at) {
  for_each_slice(trace, needs(), [&](const Slice& slice) { add_slice(slice, traffic_at); });
}

void list_addresses(const StoredTrace& trace, const RowSink& sink) {
  std::map<int64_t, Traffic> by_address;
  add_traffic(trace, [&](int64_t address) -> Traffic& { return by_address[address]; });
  std::vector<std::pair<int64_t, Traffic>> fastest(by_address.begin(), by_address.end());
  std::ranges::stable_sort(fastest, std::greater(),
                           [](const auto& entry) { return entry.second.throughput(); });
  fastest.resize(std::min(fastest.size(), listed_addresses));
  for (const auto& [address, traffic] : fastest) {
    Row row{observed(address)};
    append(row, traffic.cells());
    row.emplace_back();
    if (traffic.throughput() >= 0) row.back() = traffic.throughput();
    sink(row);
  }
}

template <void (*List)(const StoredTrace&, const RowSink&)>
RowSource rows_by(const StoredTrace& trace) {
  std::vector<Row> rows;
  List(trace, [&](const Row& row) { rows.push_back(row); });
  return stored_rows(std::move(rows));
}

Document make_by_address(const Input& input) {
  return input.listing_of({{"Virtual Address", Unit::address},
                           {"HtoD Migration size", Unit::bytes},
                           {"DtoH Migration size", Unit::bytes},
                           {"CPU Page Faults"},
                           {" GPU Page Faults"},
                           {"Migration Throughput", Unit::throughput}},
                          needs(), rows_by<list_addresses>);
}

void list_total(const StoredTrace& trace, const RowSink& sink) {
  std::optional<Traffic> total;
  std::optional<Interval> addresses;
  add_traffic(trace, [&](int64_t address) -> Traffic& {
    if (address != no_value)
      addresses = hull(addresses.value_or(Interval{address, address}), {address, address});
    return total ? *total : total.emplace();
  });
  if (!total) return;
  Row row = total->cells();
  append(row, addresses ? Row{addresses->start, addresses->end} : Row(2));
  sink(row);
}

Document make_total(const Input& input) {
  return input.listing_of({{"Total HtoD Migration Size", Unit::bytes},
                           {"Total DtoH Migration Size", Unit::bytes},
                           {"Total CPU Page Faults"},
                           {"Total GPU PageFaults"},
                           {"Minimum Virtual Address", Unit::address},
                           {"Maximum Virtual Address", Unit::address}},
                          needs(), rows_by<list_total>);
}

Document make_host_faults(const Input& input) {
  const Summary summary =
      summarize_slices(input, Needs().add(Kind::host_fault, {Value::faults, Ref::name}),
                       [](const Slice& slice, Summary& sum) {
                         sum.add_by_name(slice, Kind::host_fault, Value::faults);
                       });
  const auto unless_empty = [](std::string_view text) {
    return text.empty() ? Cell() : std::string(text);
  };
  std::vector<Row> rows;
  for (const Summary::Group& group : summary.finish()) {
    const Row labels = summary.labels_of(group);
    const auto [function, file, line] = FaultPlace::from_name(std::get<std::string>(labels[0]));
    rows.push_back(
        {group.statistics.total, unless_empty(function), unless_empty(file), observed(line)});
  }
  return document_of({{"CPU Page Faults"},
                      {"CPU Instruction Address", Unit::text},
                      {"Source File", Unit::text},
                      {"Source Line"}},
                     stored_rows(std::move(rows)));
}

}  // namespace

const Report host_fault_summary{.name = "um_cpu_page_faults_sum",
                                .short_name = "host_faults",
                                .title = "Unified memory's page faults on the host, by place",
                                .nsys_title = "Unified Memory CPU Page Faults Summary",
                                .make = make_host_faults};

const Report unified_memory_summary{.name = "um_sum",
                                    .short_name = "unified",
                                    .title = "Unified memory's ten fastest-migrating addresses",
                                    .nsys_title = "Unified Memory Analysis Summary",
                                    .make = make_by_address};

const Report unified_memory_total{.name = "um_total_sum",
                                  .short_name = "unified_total",
                                  .title = "Unified memory's migrations and faults",
                                  .nsys_title = "Unified Memory Totals Summary",
                                  .make = make_total};

}  // namespace accelkit
