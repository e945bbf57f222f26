#include "engine/input.h"

#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/statistics.h"
#include "base/status_line.h"
#include "base/units.h"
#include "analysis/communication.h"
#include "model/kernel_names.h"
#include "analysis/range_launches.h"

namespace accelkit {
namespace {

// A thousand ranks may each have their own version of one complaint.
constexpr size_t most_warnings = 12;

std::string whole_graphs_warning(const Events& graphs) {
  int64_t time = 0;
  for (const int64_t duration : graphs[Value::duration]) accumulate(time, duration);
  return fmt::format(
      "Tables of kernels and copies lack those inside {} ({} of device time), since each graph was "
      "timed only as a whole. `nsys profile --cuda-graph-trace=node` records what is inside.",
      counted(graphs.size(), "graph launch", "graph launches"),
      readable_time(static_cast<double>(time)));
}

void drop_call_ids(Trace& trace) {
  std::vector<NameId> plain_names(trace.names.size(), no_row);
  for (NameId& name : trace[Kind::range][Ref::name]) {
    NameId& plain = plain_names[name];
    if (plain == no_row) {
      const std::string& text = trace.names[name];
      const std::string_view kept = without_call_ids(text);
      plain = kept.size() == text.size() ? name : trace.names.intern(kept);
    }
    name = plain;
  }
}

// A filter that names one call by its id needs the ids.
bool names_a_call(const Filter& filter) {
  return filter.range && without_call_ids(filter.range->name) != filter.range->name;
}

}  // namespace

void Warnings::add(const std::string& text) {
  if (std::ranges::find(texts_, text) != texts_.end()) return;
  if (texts_.size() < most_warnings) {
    texts_.push_back(text);
  } else {
    ++left_out_;
  }
}

std::vector<std::string> Warnings::list() const {
  std::vector<std::string> all = texts_;
  if (left_out_ > 0) all.push_back(counted(left_out_, "more warning.", "more warnings."));
  return all;
}

void Warnings::tell_all() const {
  for (const std::string& text : list()) tell(text);
}

void Input::for_each_rank(Needs needs, const std::function<void(const Trace&)>& visit) const {
  const bool names_kernels = needs[Kind::kernel].has(Ref::name);
  const bool only_times_graphs = !needs[Kind::graph].empty() && !needs[Kind::graph].has(Ref::name);
  const bool names_work = (names_kernels || needs[Kind::copy].has(Ref::name)) && !only_times_graphs;
  const bool prefixes = names_kernels && naming.with_range;
  needs.spelling = naming.spelling;
  if (names_work) needs.add(Kind::graph, {Value::duration});
  if (prefixes) RangeLaunches::add_needs(needs, std::array{Kind::kernel});
  const bool marks_communication = needs[Kind::kernel].has(Ref::exchange);
  options.filter.add_needs(needs);
  if (marks_communication) add_communication_needs(needs);

  for (const std::string& text : job.warnings) warn(text);
  Stage stage("reading " + job.source);
  for (size_t done = 0; const auto& read_rank : job.ranks) {
    if (job.ranks.size() > 1)
      stage.rename(
          fmt::format("reading rank {} of {} in {}", ++done, job.ranks.size(), job.source));
    Trace trace = read_rank(needs);
    *is_instrumented |= trace.is_instrumented;
    if (marks_communication) mark_communication(trace, options.communication_pattern);
    if (options.drops_call_ids && !names_a_call(options.filter)) drop_call_ids(trace);
    if (prefixes) prefix_kernels_with_ranges(trace);  // first: a filter may drop the launch
    try {
      apply_filter(options.filter, trace);
    } catch (const Error& error) {
      throw Error("{}: {}", job.source, error.what());
    }
    for (const std::string& text : trace.warnings) warn(trace, text);
    if (names_work && !trace[Kind::graph].empty()) {
      warn(trace, whole_graphs_warning(trace[Kind::graph]));
    }
    visit(trace);
  }
}

void Input::warn(const std::string& text) const {
  warnings->add((show_source && !text.starts_with(job.source + ':') ? job.source + ": " : "") +
                text);
}

void Input::warn(const Trace& trace, const std::string& text) const {
  warn((job.ranks.size() > 1 ? fmt::format("rank {}: ", trace.rank) : "") + text);
}

void Input::warn_of_instrumentation() const {
  warn("Times are left out, since kernels ran instrumented. For times, profile without -t.");
}

Document Input::listing(std::vector<Heading> columns, const Needs& needs,
                        std::function<void(const Trace&, const RowSink&)> list) const {
  if (show_rank) columns.insert(columns.begin(), {"Rank"});
  return document_of(
      std::move(columns), [*this, needs, list = std::move(list)](const RowSink& sink) {
        for_each_rank(needs, [&](const Trace& trace) {
          const RowSource rows = [&](const RowSink& rank_sink) { list(trace, rank_sink); };
          (show_rank ? with_first_cell(rows, trace.rank) : rows)(sink);
        });
      });
}

}  // namespace accelkit
