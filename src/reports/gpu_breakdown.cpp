#include "analysis/activity.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Document make(const Input& input) {
  Needs needs;
  Activity::add_needs(needs);
  std::vector<Row> rows;
  input.scan_ranks(needs, [&](const StoredTrace& trace) {
    return [&, activity = measure_activity(trace)] {
      for (const auto& [device, time] : activity.devices) {
        rows.push_back({trace.rank, observed(device), time.length(), time.busy(), time.compute,
                        time.communication, time.exposed_communication, time.memory, time.idle()});
      }
    };
  });
  std::vector<Heading> columns{{"Rank"}, {"Device"}};
  for (const char* title : {"Span", "Busy", "Compute", "Comm", "Exposed Comm", "Memory", "Idle"}) {
    columns.push_back({title, Unit::duration});
  }
  return document_of(std::move(columns), stored_rows(std::move(rows)));
}

}  // namespace

const Report gpu_breakdown{.name = "gpu_breakdown",
                           .short_name = "breakdown",
                           .title = "Busy and idle time of each device",
                           .make = make};

}  // namespace accelkit
