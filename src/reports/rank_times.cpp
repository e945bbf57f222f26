// How each rank spent its steady state, as a whole and step by step.
#include <fmt/core.h>

#include <numeric>

#include "base/statistics.h"
#include "base/units.h"
#include "reports/phases.h"
#include "reports/report.h"
#include "analysis/window_activity.h"

namespace accelkit {
namespace {

Needs needs() {
  Needs needs;
  SteadyState::add_needs(needs);
  add_window_activity_needs(needs);
  return needs;
}

void add_activity_columns(std::vector<Heading>& columns) {
  for (const char* title : {"Time", "Compute", "Comm", "Exposed Comm", "Memory", "Idle"}) {
    columns.push_back({title, Unit::duration});
  }
}

// With no device, what the host did outside communication was not observed.
void add_activity_cells(Row& row, const Activity& time, bool has_devices) {
  const auto of_device = [&](int64_t value) { return has_devices ? Cell(value) : Cell(); };
  append(row,
         {time.length(), time.compute > 0 ? Cell(time.compute) : of_device(0), time.communication,
          time.exposed_communication, of_device(time.memory), of_device(time.idle())});
}

std::string imbalance_of(const std::vector<Row>& rows, const std::vector<double>& loads,
                         double mean) {
  const auto most = std::ranges::max_element(loads);
  return fmt::format(
      "Load imbalance is {:.1f}%: rank {} works for {}, and the average rank for {}.",
      percent(*most - mean, mean), std::get<int64_t>(rows[most - loads.begin()][0]),
      readable_time(*most), readable_time(mean));
}

Document make_ranks(const Input& input) {
  std::vector<std::string> lead;
  std::vector<Row> rows;
  std::vector<double> loads;
  input.for_each_rank(needs(), [&](const Trace& trace) {
    const Lanes devices = commands_by_device(trace);
    const SteadyState steady = input.job.ranks.size() > 1
                                   ? comparable_state_of(input, trace, devices)
                                   : steady_state_of(input, trace, devices);
    const Activity time = activity_in(trace, devices, std::array{steady.window})[0];
    if (lead.empty()) lead.push_back(describe(input, trace, devices, steady));
    const int64_t steps = steady.step_count();
    Row& row = rows.emplace_back(Row{trace.rank, {}, {}});
    if (steps > 0)
      row = {trace.rank, steps, recorded_length(trace, steady.time_of_steps()) / steps};
    add_activity_cells(row, time, !devices.empty());
    loads.push_back(static_cast<double>(devices.empty() ? time.length() - time.exposed_communication
                                                        : time.compute));
  });

  const double mean = std::reduce(loads.begin(), loads.end()) / static_cast<double>(loads.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i].emplace_back(percent(loads[i] - mean, mean));
  if (rows.size() > 1) lead.push_back(imbalance_of(rows, loads, mean));
  if (*input.is_instrumented) lead.clear();
  std::vector<Heading> columns{{"Rank"}, {"Steps"}, {"Avg Step", Unit::duration}};
  add_activity_columns(columns);
  columns.push_back({"Imbalance", Unit::percent});
  return {lead, {{std::move(columns), stored_rows(std::move(rows))}}};
}

void list_steps(const Input& input, const Trace& trace, const RowSink& sink) {
  const Lanes devices = commands_by_device(trace);
  const SteadyState steady = steady_state_of(input, trace, devices);
  const std::vector<Step>& steps = steady.steps.list;
  if (steps.empty() && input.options.step_range.empty()) {
    input.warn(input.options.filter.is_set()
                   ? "No whole step lies in the filter's time."
                   : "No range looks like a step. --step RANGE names the one that marks them.");
  }
  std::vector<Interval> windows;
  windows.reserve(steps.size());
  for (const Step& step : steps) windows.push_back(step.time);
  const std::vector<Activity> times = activity_in(trace, devices, windows);
  for (size_t i = 0; i < steps.size(); ++i) {
    Row row{static_cast<int64_t>(i), steps[i].time.start};
    add_activity_cells(row, times[i], !devices.empty());
    append(row,
           {i < steady.first_step ? "warm-up" : "steady", trace.name(Kind::range, steps[i].range)});
    sink(row);
  }
}

Document make_steps(const Input& input) {
  std::vector<Heading> columns{{"Step"}, {"Start", Unit::timestamp}};
  add_activity_columns(columns);
  columns.insert(columns.end(), {{"Phase", Unit::text}, {"Range", Unit::text}});
  Input with_rank = input;
  with_rank.show_rank = true;
  return with_rank.listing(std::move(columns), needs(), std::bind_front(list_steps, input));
}

}  // namespace

const Report rank_breakdown{.name = "ranks",
                            .short_name = "ranks",
                            .title = "Each rank's steady state, and the imbalance",
                            .make = make_ranks};

const Report step_listing{
    .name = "steps", .short_name = "steps", .title = "Each step's time", .make = make_steps};

}  // namespace accelkit
