// Who waits for whom in collectives. Both reports read the job twice: to match, then to list.
#include <cmath>

#include "base/statistics.h"
#include "reports/collective_waits.h"
#include "reports/phases.h"
#include "reports/report.h"
#include "trace/sorted_rows.h"

namespace accelkit {
namespace {

constexpr size_t most_collectives = 4'000'000;

Needs meeting_needs() {
  Needs needs;
  add_meeting_needs(needs);
  return needs;
}

// Sets `window` to a sentence on the steady state.
std::shared_ptr<const CollectiveWaits> match(const Input& input, std::string& window) {
  const auto waits = std::make_shared<CollectiveWaits>(most_collectives);
  Needs needs = meeting_needs();
  SteadyState::add_needs(needs);
  input.for_each_rank(needs, [&](const Trace& trace) {
    const SteadyState steady = steady_state_of(input, trace, commands_by_device(trace));
    if (window.empty()) window = describe(input, trace, steady);
    waits->add(trace, find_meetings(trace), steady.window);
  });
  waits->finish();
  for (const std::string& text : waits->warnings()) input.warn(text);
  return waits;
}

struct Waiting {
  int64_t collectives = 0;
  int64_t time = 0;
  int64_t waited = 0;
};

Document make_summary(const Input& input) {
  std::string window;
  const auto waits = match(input, window);
  std::map<int64_t, CollectiveWaits::Blame> blame;
  for (const auto& [member, part] : waits->blame()) {
    blame[member.first].times_last += part.times_last;
    blame[member.first].wait += part.wait;
  }

  std::vector<Row> rows;
  input.for_each_rank(meeting_needs(), [&](const Trace& trace) {
    Waiting sum;
    for (const Meeting& meeting : find_meetings(trace)) {
      const auto* collective = waits->find(meeting);
      if (collective == nullptr || !collective->is_steady) continue;
      const int64_t time = std::max<int64_t>(trace[meeting.kind].duration(meeting.row), 0);
      ++sum.collectives;
      accumulate(sum.time, time);
      accumulate(sum.waited, time - collective->shortest);
    }
    if (sum.collectives == 0) return;
    const int64_t scale = waits->sample_stride();
    rows.push_back({trace.rank, sum.collectives * scale, blame[trace.rank].times_last,
                    sum.time * scale, sum.waited * scale,
                    int64_t{std::llround(blame[trace.rank].wait)}});
  });
  std::vector<std::string> lead;
  if (!rows.empty() && !*input.is_instrumented) lead.push_back(window);
  return {lead,
          {{{{"Rank"},
             {"Collectives"},
             {"Times Last"},
             {"Time", Unit::duration},
             {"Waited", Unit::duration},
             {"Kept Others Waiting", Unit::duration}},
            stored_rows(std::move(rows))}}};
}

// A collective is listed by the member that came last.
void list(const CollectiveWaits& waits, const Trace& trace, const RowSink& sink) {
  const std::vector<Meeting> meetings = find_meetings(trace);
  const auto start_of = [&](RowIndex i) { return trace[meetings[i].kind].start(meetings[i].row); };
  for (const RowIndex i : sorted_rows(meetings.size(), start_of)) {
    const Meeting& meeting = meetings[i];
    const auto* collective = waits.find(meeting);
    if (collective == nullptr || collective->last != std::pair(trace.rank, meeting.member))
      continue;
    sink({trace.rank, start_of(i), observed(meeting.communicator), meeting.position,
          collective->members, collective->shortest, collective->wait(),
          collective->longest - collective->shortest, trace.name(meeting.kind, meeting.row)});
  }
}

Document make_listing(const Input& input) {
  std::string window;
  const auto waits = match(input, window);
  return document_of({{"Last Rank"},
                      {"Start", Unit::timestamp},
                      {"Communicator"},
                      {"Sequence"},
                      {"Members"},
                      {"Shortest", Unit::duration},
                      {"Avg Wait", Unit::duration},
                      {"Max Wait", Unit::duration},
                      {"Name", Unit::text}},
                     [input, waits](const RowSink& sink) {
                       input.for_each_rank(meeting_needs(),
                                           [&](const Trace& trace) { list(*waits, trace, sink); });
                     });
}

}  // namespace

const Report wait_summary{.name = "waits",
                          .short_name = "waits",
                          .title = "Which rank the others wait for",
                          .make = make_summary};

const Report collective_listing{.name = "collectives",
                                .short_name = "collectives",
                                .title = "Each collective, with the rank that came last",
                                .make = make_listing};

}  // namespace accelkit
