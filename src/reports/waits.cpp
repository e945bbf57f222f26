// Which rank the others wait for. Both reports scan the ranks twice: to match, and then to list.
#include <cmath>
#include <set>

#include "base/statistics.h"
#include "engine/kept_ranks.h"
#include "model/sorted_rows.h"
#include "reports/collective_waits.h"
#include "reports/message_waits.h"
#include "reports/phases.h"
#include "reports/report.h"

namespace accelkit {
namespace {

constexpr size_t most_collectives = 4'000'000;

Needs collective_needs() {
  Needs needs;
  add_collective_needs(needs);
  return needs;
}

struct Matched {
  CollectiveWaits collectives{most_collectives};
  MessageWaits messages;
  std::string window;  // A sentence on the steady state.
};

// Makes the input keep its ranks, for the second scan.
std::shared_ptr<const Matched> match(Input& input) {
  input.job = with_ranks_kept(input.job);
  const auto matched = std::make_shared<Matched>();
  Needs needs = collective_needs();
  SteadyState::add_needs(needs);
  MessageWaits::add_needs(needs);
  input.scan_ranks(needs, [&](StoredTrace& trace) {
    const Devices devices = survey_devices(trace);
    const SteadyState steady = steady_state_of(input.options, trace, devices);
    return [&, devices, steady, calls = find_collective_calls(trace),
            in_messages = MessageWaits::measure(trace, steady.window)] {
      if (matched->window.empty())
        matched->window = describe(input.options, trace, devices, steady).text(input.job);
      matched->collectives.add(calls, steady.window);
      matched->messages.add(trace.rank, in_messages);
    };
  });
  matched->collectives.finish();
  for (const std::string& text : matched->collectives.warnings()) input.warn(text);
  return matched;
}

// A rank's part in the steady state's collectives. With several devices, it is their average.
struct Waiting {
  int64_t collectives = 0;
  int64_t time = 0;
  int64_t waited = 0;
};

Waiting waiting_of(const StoredTrace& trace, const CollectiveWaits& waits) {
  Waiting sum;
  std::set<int64_t> members;
  const RankCollectives rank = find_collective_calls(trace);
  for (const CollectiveCall& call : rank.calls) {
    const auto* collective = waits.find(call);
    if (collective == nullptr || !collective->is_steady) continue;
    members.insert(call.member);
    ++sum.collectives;
    accumulate(sum.time, call.own_time);
    const int64_t longer = call.duration - collective->shortest;
    const int64_t own = call.own_time - collective->last_own_time;
    accumulate(sum.waited, std::max<int64_t>(std::min(longer, own), 0));
  }
  const int64_t count = std::max<int64_t>(std::ssize(members), 1);
  const int64_t scale = waits.sample_stride();
  return {sum.collectives * scale / count, sum.time / count * scale, sum.waited / count * scale};
}

Document make_summary(const Input& unkept) {
  Input input = unkept;
  const auto matched = match(input);
  const MessageWaits& messages = matched->messages;
  std::map<int64_t, CollectiveWaits::Blame> blame;
  for (const auto& [member, part] : matched->collectives.blame()) {
    blame[member.first].times_last += part.times_last;
    blame[member.first].wait += part.wait;
  }
  blame[messages.latest_rank()].wait += static_cast<double>(messages.average_wait());

  std::vector<Row> rows;
  const auto add_row = [&](const TraceInfo& trace, const Waiting& sum) {
    const auto own = messages.by_rank().find(trace.rank);
    const int64_t in_messages = own != messages.by_rank().end() ? own->second.in_messages : 0;
    if (sum.collectives == 0 && (in_messages == 0 || messages.latest_rank() == no_value)) return;
    rows.push_back({trace.rank, sum.collectives, blame[trace.rank].times_last,
                    sum.time + in_messages, in_messages, sum.waited + messages.waited(trace.rank),
                    int64_t{std::llround(blame[trace.rank].wait)}});
  };
  input.scan_ranks(collective_needs(), [&](const StoredTrace& trace) {
    return [&, sum = waiting_of(trace, matched->collectives)] { add_row(trace, sum); };
  });
  std::vector<std::string> lead;
  if (!rows.empty() && !*input.is_instrumented) lead.push_back(matched->window);
  return {lead,
          {{{{"Rank"},
             {"Collectives"},
             {"Times Last"},
             {"Time", Unit::duration},
             {"In Messages", Unit::duration},
             {"Waited", Unit::duration},
             {"Kept Others Waiting", Unit::duration}},
            stored_rows(std::move(rows))}}};
}

// A collective is listed by the member that came last.
void list(const CollectiveWaits& waits, const RankCollectives& rank, const RowSink& sink) {
  const auto start_of = [&](RowIndex i) { return rank.calls[i].start; };
  for (const RowIndex i : sorted_rows(rank.calls.size(), start_of)) {
    const CollectiveCall& call = rank.calls[i];
    const auto* collective = waits.find(call);
    if (collective == nullptr || collective->last != std::pair(rank.rank, call.member)) continue;
    sink({rank.rank, call.start, observed(call.communicator), call.position, collective->members,
          collective->shortest, collective->wait(), collective->longest - collective->shortest,
          rank.names[call.name]});
  }
}

Document make_listing(const Input& unkept) {
  Input input = unkept;
  const auto matched = match(input);
  return document_of({{"Last Rank"},
                      {"Start", Unit::timestamp},
                      {"Communicator"},
                      {"Sequence"},
                      {"Members"},
                      {"Shortest", Unit::duration},
                      {"Avg Wait", Unit::duration},
                      {"Max Wait", Unit::duration},
                      {"Name", Unit::text}},
                     [input, matched](const RowSink& sink) {
                       input.scan_ranks(collective_needs(), [&](const StoredTrace& trace) {
                         return [&, calls = find_collective_calls(trace)] {
                           list(matched->collectives, calls, sink);
                         };
                       });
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
