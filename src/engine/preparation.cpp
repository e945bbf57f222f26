#include "engine/preparation.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/attribution.h"
#include "analysis/communication.h"
#include "analysis/graph_captures.h"
#include "analysis/range_launches.h"
#include "analysis/sample_alignment.h"
#include "base/statistics.h"
#include "base/units.h"
#include "model/kernel_names.h"

namespace accelkit {
namespace {

std::string whole_graphs_warning(const Events& graphs) {
  int64_t time = 0;
  for (const int64_t duration : graphs[Value::duration]) accumulate(time, duration);
  return fmt::format(
      "Tables of kernels and copies lack those inside {} ({} of device time), since each graph was "
      "timed only as a whole. `nsys profile --cuda-graph-trace=node` records what is inside.",
      counted(graphs.size(), "graph launch", "graph launches"),
      readable_time(static_cast<double>(time)));
}

void drop_call_ids(StoredTrace& trace) {
  if (trace[Kind::range].empty()) return;
  std::vector<NameId> plain_names(trace.names.size());
  bool has_ids = false;
  for (NameId name = 0; name < plain_names.size(); ++name) {
    const std::string_view plain = without_call_ids(trace.names[name]);
    plain_names[name] = plain.size() == trace.names[name].size() ? name : trace.names.intern(plain);
    has_ids |= plain_names[name] != name;
  }
  if (!has_ids) return;
  trace[Kind::range].update(Ref::name, {}, [&](Events& ranges) {
    for (NameId& name : ranges[Ref::name]) name = plain_names[name];
  });
}

// A filter that names one call by its id needs the ids.
bool names_a_call(const Filter& filter) {
  return filter.range && without_call_ids(filter.range->name) != filter.range->name;
}

// Whether a table of kernels or copies is wanted that cannot show a graph that was timed as a
// whole.
bool names_work(const Needs& needs) {
  const bool only_times_graphs = !needs[Kind::graph].empty() && !needs[Kind::graph].has(Ref::name);
  return (needs[Kind::kernel].has(Ref::name) || needs[Kind::copy].has(Ref::name)) &&
         !only_times_graphs;
}

// Samples are aligned to calls and operators, whose stacks come from the attribution.
Needs with_sample_alignment(Needs needs) {
  add_sample_alignment_needs(needs);
  return needs;
}

}  // namespace

Preparation::Preparation(const Needs& wanted, const ReportOptions& options, KernelNaming naming)
    : options_(options),
      wanted_(wanted),
      needs_(wanted),
      names_work_(names_work(wanted)),
      prefixes_kernels_(wanted[Kind::kernel].has(Ref::name) && naming.with_range),
      marks_communication_(wanted[Kind::kernel].has(Ref::exchange)),
      aligns_samples_(!wanted[Kind::sample].empty() && !options.keeps_raw_samples) {
  if (aligns_samples_) add_sample_alignment_needs(needs_);
  needs_.spelling = naming.spelling;
  if (names_work_) needs_.add(Kind::graph, {Value::duration});
  if (prefixes_kernels_) RangeLaunches::add_needs(needs_, std::array{Kind::kernel});
  if (aligns_samples_ || wants_attribution(wanted)) add_attribution_needs(needs_);
  options.filter.add_needs(needs_);
  if (!marks_communication_) return;
  add_communication_needs(needs_);
  options.filter.add_needs(needs_);  // for the kinds that were just added
}

void Preparation::apply(StoredTrace& trace) const {
  if (marks_communication_) mark_communication(trace, options_.communication_pattern);
  if (options_.drops_call_ids && !names_a_call(options_.filter)) drop_call_ids(trace);
  if (aligns_samples_ && has_coarse_samples(trace)) {
    attribute(with_sample_alignment(wanted_), trace);
    trace = with_aligned_samples(std::move(trace));
  } else if (wants_attribution(wanted_)) {
    attribute(wanted_, trace);
  }
  // The filter comes after these, since it may drop the launch of a kernel that it keeps.
  if (prefixes_kernels_) prefix_kernels_with_ranges(trace);
  drop_graph_captures_in_pauses(trace);
  apply_filter(options_.filter, trace);
  if (names_work_ && !trace[Kind::graph].empty())
    trace.warnings.push_back(whole_graphs_warning(trace[Kind::graph].load({Value::duration})));
}

}  // namespace accelkit
