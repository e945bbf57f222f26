#include "analysis/communication.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/regex.h"
#include "base/text.h"
#include "model/communication_names.h"
#include "model/interval_set.h"
#include "model/slices.h"

namespace accelkit {
namespace {

// Returns the time that each thread spent in collective operators.
std::map<uint32_t, OverlapIndex> collective_time_by_thread(const Trace& trace) {
  const Events& ranges = trace[Kind::range];
  NameCache<bool> is_collective(trace.names, is_collective_operator);
  std::map<uint32_t, IntervalSet> sets;
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    if (is_collective(ranges[Ref::name][row])) {
      sets[ranges[Ref::thread][row]].add({ranges.start(row), ranges.end(row)});
    }
  }
  std::map<uint32_t, OverlapIndex> by_thread;
  for (auto& [thread, set] : sets) by_thread.emplace(thread, std::move(set));
  return by_thread;
}

using Launch = std::pair<uint32_t, int64_t>;  // a process and a correlation id

// Returns the calls that were made inside collective operators, sorted.
std::vector<Launch> launches_of_collectives(const Trace& trace) {
  const std::map<uint32_t, OverlapIndex> by_thread = collective_time_by_thread(trace);
  std::vector<Launch> launches;
  if (by_thread.empty()) return launches;
  const Events& calls = trace[Kind::call];
  for (RowIndex row = 0; row < calls.size(); ++row) {
    const auto time = by_thread.find(calls[Ref::thread][row]);
    if (time == by_thread.end() || calls[Value::correlation][row] == no_value) continue;
    const Interval call{calls.start(row), std::max(calls.end(row), calls.start(row) + 1)};
    if (time->second.length_in(call) == call.length()) {
      launches.emplace_back(trace.thread(Kind::call, row).process, calls[Value::correlation][row]);
    }
  }
  std::ranges::sort(launches);
  return launches;
}

Needs join_needs() {
  const Fields place{Value::start, Value::duration, Ref::thread};
  Needs needs{.context = context::launches | context::ranges};
  needs.add(Kind::range, place | Fields{Ref::name});
  needs.add(Kind::call, place | Fields{Value::correlation});
  return needs.add(Kind::kernel,
                   {Value::start, Value::correlation, Ref::id, Ref::name, Ref::process});
}

// Returns the ids of the kernels that collective operators launched, other than the framework's
// own.
std::vector<bool> kernels_of_collectives(const StoredTrace& trace) {
  std::vector<bool> found;
  if (trace[Kind::range].empty() || !trace.names.any_of(is_collective_operator)) return found;
  found.resize(trace[Kind::kernel].id_limit());
  NameCache<bool> is_frameworks(trace.names, is_framework_kernel);
  scan_slices(trace, join_needs(), [&](const Slice& slice, Turn& turn) {
    const std::vector<Launch> launches = launches_of_collectives(slice);
    const Events& kernels = slice[Kind::kernel];
    std::vector<RowIndex> rows;
    for (const RowIndex row : slice.rows(Kind::kernel)) {
      const Launch launch(kernels[Ref::process][row], kernels[Value::correlation][row]);
      if (std::ranges::binary_search(launches, launch)) rows.push_back(row);
    }
    turn.wait();
    for (const RowIndex row : rows)
      found[kernels[Ref::id][row]] = !is_frameworks(kernels[Ref::name][row]);
  });
  return found;
}

// What a kernel's name says of it.
struct NameVerdict {
  bool is_used = false;
  bool communicates = false;
  Exchange exchange = Exchange::collective;  // if it does, for whatever reason
};

std::vector<NameVerdict> judge_names(const StoredTrace& trace, const std::string& pattern) {
  std::vector<NameVerdict> verdicts(trace.names.size());
  for_each_slice(trace, Needs().add(Kind::kernel, {Ref::name}), [&](const Slice& slice) {
    for (const NameId name : slice[Kind::kernel][Ref::name]) verdicts[name].is_used = true;
  });
  std::optional<Regex> compiled;
  if (!pattern.empty()) compiled.emplace(pattern, Regex::Syntax::posix_extended);
  for (NameId id = 0; id < verdicts.size(); ++id) {
    if (!verdicts[id].is_used) continue;
    const std::string& name = trace.names[id];
    verdicts[id].communicates =
        is_communication_kernel(name) || (compiled && compiled->is_found_in(name));
    if (has_any(name, std::array{"Send", "Recv", "_send", "_recv", "_receive"}))
      verdicts[id].exchange = Exchange::point_to_point;
  }
  return verdicts;
}

}  // namespace

Exchange exchange_of_call(std::string_view function) {
  const std::string name = folded(function);
  if (has_any(name, std::array{"wait", "mpitest"})) return Exchange::completion;
  if (has_any(name, std::array{"send", "recv"})) return Exchange::point_to_point;
  constexpr std::array collectives{"reduce", "gather",   "scatter", "broadcast",
                                   "bcast",  "alltoall", "barrier", "scan"};
  return has_any(name, collectives) ? Exchange::collective : Exchange::other;
}

std::string checked_pattern(const std::string& text) {
  try {
    const Regex compiled(text, Regex::Syntax::posix_extended);
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
  return text;
}

void add_communication_needs(Needs& needs) {
  needs.wants_only_collective_operators = needs[Kind::range].empty() && needs[Kind::call].empty();
  needs.add(join_needs());
}

void mark_communication(StoredTrace& trace, const std::string& pattern) {
  const std::vector<NameVerdict> verdicts = judge_names(trace, pattern);
  const std::vector<bool> serves_collective = kernels_of_collectives(trace);
  if (serves_collective.empty() && std::ranges::none_of(verdicts, &NameVerdict::communicates))
    return;
  trace[Kind::kernel].update(Ref::exchange, {Ref::name, Ref::id}, [&](Events& kernels) {
    for (RowIndex row = 0; row < kernels.size(); ++row) {
      const NameVerdict& verdict = verdicts[kernels[Ref::name][row]];
      const bool is_served = !serves_collective.empty() && serves_collective[kernels[Ref::id][row]];
      if ((verdict.communicates || is_served) && !is_communication(kernels, row))
        kernels[Ref::exchange][row] = static_cast<uint32_t>(verdict.exchange);
    }
  });
}

}  // namespace accelkit
