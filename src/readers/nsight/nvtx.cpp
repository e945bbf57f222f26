#include "readers/nsight/nvtx.h"

#include <algorithm>
#include <map>

#include "analysis/ranges.h"
#include "base/lists.h"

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

sqlite::TableScan range_scan(const EventTable& table) {
  Catalog& catalog = table.catalog;
  const auto style_key = [](int64_t type, int64_t thread, int64_t last_thread) {
    const bool has_moved = thread != no_value && last_thread != no_value && last_thread != thread;
    return has_moved && (type == 60 || type == 71) ? -type : type;
  };
  sqlite::TableScan scan = table.timed_scan();
  scan.values.push_back({Value::range_id, sqlite::column("rowid")});
  scan.refs = {
      {Ref::name, sqlite::column("textId"), std::bind_front(&Catalog::name, &catalog), "text",
       std::bind_front(&Catalog::text, &catalog)},
      {Ref::domain, sqlite::column("domainId"),
       [next = 0U](int64_t id) mutable { return id == 0 || id == no_value ? 0 : ++next; }},
      table.ref(Ref::thread, "globalTid", &Catalog::thread),
      {Ref::style,
       sqlite::formula(style_key, table.required("eventType"), "globalTid", "endGlobalTid"),
       style_of}};
  return scan;
}

// What the whole table must be read to know.
struct Survey {
  struct Domain {
    uint32_t thread;
    uint32_t number;
    NameId name;
  };

  void add(const Events& events) {
    for (RowIndex row = 0; row < events.size(); ++row) {
      if (events.start(row) == no_value) continue;
      last_time =
          std::max(last_time, events.start(row) + std::max<int64_t>(events.duration(row), 0));
      if (events[Ref::style][row] == domain_creation) {
        domains.push_back(
            {events[Ref::thread][row], events[Ref::domain][row], events[Ref::name][row]});
      }
    }
  }

  void merge(const Survey& later) {
    last_time = std::max(last_time, later.last_time);
    append(domains, later.domains);
  }

  int64_t last_time = no_value;
  std::vector<Domain> domains;
};

// Names the domains, and ends the ranges that never closed.
void complete_ranges(const Survey& survey, StoredTrace& trace) {
  std::map<std::pair<uint32_t, uint32_t>, NameId> names;  // by process and number
  for (const auto& [thread, number, name] : survey.domains)
    names.emplace(std::pair(trace.threads[thread].process, number), name);
  trace[Kind::range].rewrite(
      [&](Events& ranges) {
        for (RowIndex row = 0; row < ranges.size(); ++row) {
          int64_t& duration = ranges[Value::duration][row];
          if (duration == no_value) duration = survey.last_time - ranges.start(row);
          uint32_t& domain = ranges[Ref::domain][row];
          const auto named = names.find({trace.threads[ranges[Ref::thread][row]].process, domain});
          domain = named == names.end() ? 0 : named->second;
        }
      },
      [&](const EventBlock& block) {
        return !names.empty() || block.extremes(Ref::domain).end > 0 ||
               block.has_unknown(Value::duration);
      });
}

}  // namespace

void read_ranges(const EventTable& table, StoredTrace& trace) {
  EventStore& store = trace[Kind::range];
  store = EventStore(store.fields() | range_fields());
  Survey survey;
  sqlite::scan_table(
      table.database, range_scan(table), store.fields(), [&](Events& events, Turn& turn) {
        Survey part;
        part.add(events);
        events.keep_rows([&](RowIndex row) {
          return events[Ref::style][row] < domain_creation && events.start(row) != no_value;
        });
        sqlite::store_batch(events, store, turn);
        turn.wait();
        survey.merge(part);
      });
  complete_ranges(survey, trace);
}

}  // namespace accelkit::nsight
