#include "render/export/nsight_spans.h"

#include <utility>

#include "base/text.h"
#include "model/nsight_ids.h"
#include "model/spans.h"

namespace accelkit {
namespace {

using Table = NewDatabase::Table;

// nsys's report on OpenACC needs the last three, although the name already holds the place.
constexpr const char* span_columns =
    "start INTEGER, end INTEGER, eventClass INTEGER, globalTid INTEGER, nameId INTEGER, "
    "textId INTEGER, eventKind INTEGER, srcFile INTEGER, lineNo INTEGER";

struct SpanTable {
  std::string_view category;
  Table table;
  int64_t event_class = no_value;
};

constexpr std::array<SpanTable, 6> span_tables{{
    {span_category::openmp, {"OPENMP_EVENT_KIND_ALL", span_columns}, nsight::openmp_class},
    {span_category::openacc, {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", span_columns}},
    {span_category::system_call, {"SYSCALL", span_columns}, nsight::system_call_class},
    {span_category::cublas, {"CUBLAS_EVENTS", span_columns}, nsight::cublas_class},
    {span_category::cudnn, {"CUDNN_EVENTS", span_columns}, nsight::cudnn_class},
    {span_category::ucx, {"UCP_EVENTS", span_columns}},
}};

// Nsight's own tables lack globalTid, which here ties a sample to its rank.
constexpr const char* sample_columns =
    "start INTEGER, end INTEGER, globalId INTEGER, metricsListId INTEGER, metricsIdx INTEGER, "
    "value INTEGER, globalTid INTEGER";
constexpr Table adapter_samples{"NET_NIC_METRIC", sample_columns};
constexpr Table switch_samples{"NET_IB_SWITCH_METRIC", sample_columns};
constexpr Table metrics{"TARGET_INFO_NETWORK_METRICS",
                        "metricsListId INTEGER, metricsIdx INTEGER, name TEXT"};
constexpr Table adapter_map{"NIC_ID_MAP", "nicId INTEGER, globalId INTEGER"};
constexpr Table adapters{"TARGET_INFO_NIC_INFO", "nicId INTEGER, deviceId INTEGER, GUID INTEGER"};
constexpr Table adapter_models{"ENUM_NET_DEVICE_ID", "id INTEGER PRIMARY KEY, label TEXT"};

}  // namespace

void NsightSpans::add(const Trace& trace) {
  const Events& spans = trace[Kind::span];
  for (RowIndex row = 0; row < spans.size(); ++row) {
    const std::string_view category = trace.names[spans[Ref::category][row]];
    if (category == span_category::send_waits) add_send_waits(trace, row);
    const auto* target = std::ranges::find(span_tables, category, &SpanTable::category);
    if (target == span_tables.end()) continue;
    // UCX's tables call the name textId, and the others nameId.
    const int64_t name = catalog_.name(spans[Ref::name][row]);
    database_.insert(target->table, {spans.start(row), spans.end(row), target->event_class,
                                     catalog_.global_tid(spans[Ref::thread][row]), name, name,
                                     no_value, no_value, no_value});
  }
}

void NsightSpans::add_send_waits(const Trace& trace, RowIndex row) {
  constexpr int64_t metric = 0;  // Send waits are the only metric, in the only list.
  if (!std::exchange(has_listed_metric_, true))
    database_.insert(metrics, {metric, metric, nsight::send_waits_metric});
  const Events& spans = trace[Kind::span];
  const auto insert = [&](const Table& table, int64_t device) {
    database_.insert(
        table, {spans.start(row), spans.end(row), device, metric, metric, spans[Value::result][row],
                catalog_.global_tid(spans[Ref::thread][row])});
  };
  const std::string& name = trace.name(Kind::span, row);
  const NetworkDevice device = NetworkDevice::from_name(name);
  const auto guid = static_cast<int64_t>(device.guid);
  if (device.model.empty()) return insert(switch_samples, guid);

  const auto [adapter, is_new] = adapter_ids_.try_emplace(name, std::ssize(adapter_ids_));
  const int64_t id = adapter->second;
  if (is_new) {
    database_.insert(adapter_map, {id, id});
    database_.insert(adapters, {id, id, guid});
    database_.insert(adapter_models, {id, printable(device.model)});
  }
  insert(adapter_samples, id);
}

}  // namespace accelkit
