// The reports on memory that need no accesses, and so work on every source.
#include "analysis/memory_history.h"
#include "analysis/memory_operators.h"
#include "analysis/ranges.h"
#include "base/statistics.h"
#include "reports/report.h"

namespace accelkit {
namespace {

std::string event_label(const MemoryEvent& event) {
  if (event.is_tensor) return event.allocates ? "tensor allocation" : "tensor release";
  return event.allocates ? "allocation" : "release";
}

std::vector<MemoryEvent> history_or_warning(const Input& input, const Trace& trace) {
  std::vector<MemoryEvent> history = memory_history(trace);
  if (history.empty()) {
    input.warn(trace,
               "No allocation was observed. Some profilers record them only on request, as with "
               "`nsys profile --cuda-memory-usage=true`.");
  }
  std::erase_if(history, [&](const MemoryEvent& event) {
    return event.time < trace.chosen.start || event.time >= trace.chosen.end;
  });
  return history;
}

struct Tally {
  int64_t count = 0;
  int64_t bytes = 0;  // no_value if any one's is

  void add(int64_t more) {
    ++count;
    if (more == no_value) bytes = no_value;
    if (bytes != no_value) accumulate(bytes, more);
  }
};

void list_counts(const Input& input, const Trace& trace, const RowSink& sink) {
  sink({"kernel", int64_t{trace[Kind::kernel].size()}, {}});
  if (!trace[Kind::graph].empty()) sink({"graph", int64_t{trace[Kind::graph].size()}, {}});

  std::map<std::string, Tally> memory;
  for (const MemoryEvent& event : history_or_warning(input, trace))
    memory[event_label(event)].add(event.bytes);
  if (memory.contains("allocation")) memory.try_emplace("release");
  for (const auto& [label, tally] : memory) sink({label, tally.count, observed(tally.bytes)});

  std::map<std::string_view, Tally> transfers;
  for (const Kind kind : transfer_kinds) {
    for (RowIndex row = 0; row < trace[kind].size(); ++row)
      transfers[trace.name(kind, row)].add(trace[kind][Value::bytes][row]);
  }
  for (const auto& [label, tally] : transfers)
    sink({std::string(label), tally.count, observed(tally.bytes)});

  int64_t operators = 0;
  for (RowIndex row = 0; row < trace[Kind::range].size(); ++row)
    operators += is_operator(trace, row) ? 1 : 0;
  if (operators > 0) sink({"operator", operators, {}});
}

Document counts(const Input& input) {
  Needs needs;
  add_history_needs(needs);
  needs.add(std::array{Kind::kernel, Kind::graph}, {Value::start});
  needs.add(transfer_kinds, {Ref::name, Value::bytes}).add(Kind::range, range_fields());
  return input.listing(
      {{"Event", Unit::text}, {"Count"}, {"Bytes", Unit::bytes}}, needs,
      [input](const Trace& trace, const RowSink& sink) { list_counts(input, trace, sink); });
}

Document history(const Input& input, bool by_device) {
  Needs needs;
  add_history_needs(needs);
  const auto list = [input, by_device](const Trace& trace, const RowSink& sink) {
    std::vector<MemoryEvent> events = history_or_warning(input, trace);
    if (by_device) std::ranges::stable_sort(events, {}, &MemoryEvent::device);
    for (const MemoryEvent& event : events) {
      const bool is_on_host = event.device == host_device;
      sink({event.time, (is_on_host ? "host " : "") + event_label(event),
            observed(is_on_host ? no_value : event.device), observed(event.bytes),
            by_device ? event.live_on_device : event.live_in_all});
    }
  };
  return input.listing({{"Time", Unit::timestamp},
                        {"Event", Unit::text},
                        {"Device"},
                        {"Size", Unit::bytes},
                        {"Live", Unit::bytes}},
                       needs, list);
}

}  // namespace

const Report event_counts{.name = "code_check",
                          .short_name = "event_counts",
                          .title = "Counts of launches, allocations and transfers",
                          .make = counts};

const Report live_memory{.name = "event_trace",
                         .short_name = "live_memory",
                         .title = "Live bytes after each allocation and release",
                         .make = [](const Input& input) { return history(input, false); }};

const Report live_device_memory{.name = "event_trace_mgpu",
                                .short_name = "live_device_memory",
                                .title = "Live bytes after each allocation and release, by device",
                                .make = [](const Input& input) { return history(input, true); }};

}  // namespace accelkit
