#include "readers/nsight/spans.h"

#include <fmt/format.h>

#include "model/nsight_ids.h"
#include "model/spans.h"

namespace accelkit::nsight {
namespace {

using sqlite::ResultRow;
using sqlite::TableScan;

void add_name(const EventTable& table, TableScan& scan) {
  scan.refs.push_back({Ref::name, sqlite::either("nameId", "textId"),
                       std::bind_front(&Catalog::name, &table.catalog)});
}

template <int64_t Class>
void add_name_of_class(const EventTable& table, TableScan& scan) {
  add_name(table, scan);
  scan.selection.conditions.push_back(is_of_class(Class));
}

// nsys names an OpenACC event with its directive's place, as in "Wait@solver.c:12".
void add_name_with_place(const EventTable& table, TableScan& scan) {
  Catalog& catalog = table.catalog;
  scan.refs.push_back(sqlite::ref_from_three(
      Ref::name, {"nameId", "srcFile", "lineNo"}, [&](int64_t name, int64_t file, int64_t line) {
        if (file == no_value || line == no_value) return catalog.name(name);
        return catalog.text(
            fmt::format("{}@{}:{}", catalog.string(name), catalog.string(file), line));
      }));
}

// A table of network metrics holds all counters, of which the send waits are kept.
void select_send_waits(const EventTable& table, TableScan& scan) {
  std::set<std::pair<int64_t, int64_t>> counters;
  read_rows(table.database, "TARGET_INFO_NETWORK_METRICS", {"metricsListId", "metricsIdx", "name"},
            [&](ResultRow row) {
              if (row.text(2) == send_waits_metric) counters.emplace(row.number(0), row.number(1));
            });
  const auto is_wanted = [counters](int64_t list, int64_t index) {
    return counters.contains({list, index});
  };
  scan.selection.conditions.push_back(sqlite::formula(is_wanted, "metricsListId", "metricsIdx"));
  scan.values.push_back({Value::result, sqlite::column("value")});
}

// A switch's id is its GUID.
void add_switch_waits(const EventTable& table, TableScan& scan) {
  select_send_waits(table, scan);
  scan.refs.push_back({Ref::name, sqlite::column("globalId"), [&](int64_t guid) {
                         return table.catalog.text(
                             NetworkDevice{static_cast<uint64_t>(guid)}.name());
                       }});
}

// Returns the name of each network adapter by its globalId.
std::map<int64_t, std::string> adapter_names(const sqlite::Database& database) {
  std::map<int64_t, std::string> models;
  read_rows(database, "ENUM_NET_DEVICE_ID", {"id", "label"},
            [&](ResultRow row) { models[row.number(0)] = row.text(1); });
  std::map<int64_t, std::string> by_nic_id;
  read_rows(database, "TARGET_INFO_NIC_INFO", {"nicId", "GUID", "deviceId"}, [&](ResultRow row) {
    by_nic_id[row.number(0)] =
        NetworkDevice{static_cast<uint64_t>(row.number(1)), models[row.number(2)]}.name();
  });
  std::map<int64_t, std::string> names;
  read_rows(database, "NIC_ID_MAP", {"globalId", "nicId"},
            [&](ResultRow row) { names[row.number(0)] = by_nic_id[row.number(1)]; });
  return names;
}

void add_adapter_waits(const EventTable& table, TableScan& scan) {
  select_send_waits(table, scan);
  scan.refs.push_back({Ref::name, sqlite::column("globalId"),
                       [&, names = adapter_names(table.database)](int64_t id) mutable {
                         return table.catalog.text(names[id]);
                       }});
}

struct SpanSource {
  std::string_view table_prefix;
  std::string_view category;
  void (*complete_scan)(const EventTable&, TableScan&);
};

constexpr std::array<SpanSource, 10> sources{{
    {"OPENMP_EVENT_KIND_", span_category::openmp, add_name},
    {"CUPTI_ACTIVITY_KIND_OPENACC_", span_category::openacc, add_name_with_place},
    {"SYSCALL", span_category::system_call, add_name_of_class<system_call_class>},
    {"CUBLAS_EVENTS", span_category::cublas, add_name_of_class<cublas_class>},
    {"CUDNN_EVENTS", span_category::cudnn, add_name_of_class<cudnn_class>},
    {"UCP_EVENTS", span_category::ucx, add_name},
    {"UCP_SUBMIT_EVENTS", span_category::ucx, add_name},
    {"UCP_PROGRESS_EVENTS", span_category::ucx, add_name},
    {"NET_NIC_METRIC", span_category::send_waits, add_adapter_waits},
    {"NET_IB_SWITCH_METRIC", span_category::send_waits, add_switch_waits},
}};

// A prefix that does not end in an underscore is a table's whole name.
const SpanSource* source_of(std::string_view table) {
  const auto* found = std::ranges::find_if(sources, [&](const SpanSource& source) {
    return source.table_prefix.ends_with('_') ? table.starts_with(source.table_prefix)
                                              : table == source.table_prefix;
  });
  return found == sources.end() ? nullptr : found;
}

}  // namespace

bool is_span_table(std::string_view table) {
  return source_of(table) != nullptr;
}

void read_spans(const EventTable& table, StoredTrace& trace) {
  const SpanSource& source = *source_of(table.name);
  TableScan scan = table.timed_scan();
  scan.refs = {table.ref(Ref::thread, "globalTid", &Catalog::thread),
               {Ref::category, sqlite::constant(0),
                [&](int64_t) { return table.catalog.text(source.category); }}};
  source.complete_scan(table, scan);
  table.read(scan, Kind::span, trace);
}

}  // namespace accelkit::nsight
