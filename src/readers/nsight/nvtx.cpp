#include "readers/nsight/nvtx.h"

#include <algorithm>

#include "base/error.h"
#include "analysis/ranges.h"

namespace accelkit::nsight {
namespace {

// Ranges share their table with marks and with the events that name domains. All are read in one
// pass, and until they are sorted out the style column also holds these.
constexpr uint32_t domain_creation = 100;
constexpr uint32_t not_a_range = 101;

// The key is the event type, negated if the range ended on another thread.
uint32_t style_of(int64_t key) {
  switch (key) {
    case 59:
    case 70:  // imported from a text file
      return static_cast<uint32_t>(RangeStyle::push_pop);
    case 60:
    case 71:
      return static_cast<uint32_t>(RangeStyle::start_end);
    case -60:
    case -71:
      return static_cast<uint32_t>(RangeStyle::across_threads);
    case 75:
      return domain_creation;
    default:
      return not_a_range;
  }
}

void scan_events(const EventTable& table, Events& events) {
  Catalog& catalog = table.catalog;
  const std::string thread = table.optional("globalTid");
  sqlite::TableScan scan = table.timed_scan();
  scan.values.push_back({Value::range_id, "rowid"});
  scan.refs = {
      {Ref::name, fmt::format("ifnull({}, {})", table.optional("textId"), table.optional("text")),
       std::bind_front(&Catalog::name, &catalog), std::bind_front(&Catalog::text, &catalog)},
      {Ref::domain, table.optional("domainId"),
       [next = 0U](int64_t id) mutable { return id == 0 || id == no_value ? 0 : ++next; }},
      table.ref(Ref::thread, thread, &Catalog::thread),
      {Ref::style,
       fmt::format("CASE WHEN {0} != {1} AND {2} IN (60, 71) THEN -{2} ELSE {2} END",
                   table.optional("endGlobalTid"), thread, table.required("eventType")),
       style_of}};
  sqlite::scan_table(table.database, scan, events);
}

}  // namespace

void read_ranges(const EventTable& table, const Needs& needs, Trace& trace) {
  Events& events = trace[Kind::range];
  events = Events(needs[Kind::range] | range_fields());
  scan_events(table, events);

  const auto domain_key = [&](RowIndex row) {
    return std::pair(trace.thread(Kind::range, row).process, events[Ref::domain][row]);
  };
  std::map<std::pair<uint32_t, uint32_t>, NameId> domain_names;
  int64_t last_timestamp = no_value;
  for (RowIndex row = 0; row < events.size(); ++row) {
    if (events.start(row) == no_value) continue;
    last_timestamp =
        std::max(last_timestamp, events.start(row) + std::max<int64_t>(events.duration(row), 0));
    if (events[Ref::style][row] == domain_creation) {
      domain_names.emplace(domain_key(row), events[Ref::name][row]);
    }
  }

  events.keep_rows([&](RowIndex row) {
    if (events[Ref::style][row] >= domain_creation || events.start(row) == no_value) return false;
    int64_t& duration = events[Value::duration][row];
    if (duration == no_value) duration = last_timestamp - events.start(row);
    const auto named = domain_names.find(domain_key(row));
    events[Ref::domain][row] = named == domain_names.end() ? 0 : named->second;
    return true;
  });
}

}  // namespace accelkit::nsight
