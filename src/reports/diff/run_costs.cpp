#include "reports/diff/run_costs.h"

#include "analysis/activity.h"
#include "analysis/collectives.h"
#include "analysis/range_launches.h"
#include "analysis/ranges.h"
#include "base/error.h"
#include "model/dropped_detail.h"
#include "model/kernel_names.h"
#include "reports/diff/run_counts.h"
#include "reports/diff/source_costs.h"
#include "reports/findings/rule_runner.h"
#include "reports/phases.h"

namespace accelkit {
namespace {

using Sort = Subject::Sort;

// One rank's sums, by name id, over the whole run and over its steady steps.
class Tally {
 public:
  Tally(const TraceInfo& trace, const SteadyState& steady) : trace_(trace), steady_(steady) {
    if (steady.step_count() == 0) return;
    for (size_t batch = 0; batch < batch_count; ++batch)
      batch_starts_[batch] = steady.steps.list[first_step_of(batch)].host.start;
    steps_end_ = steady.steps.list.back().host.end;
  }

  void add(Sort sort, NameId name, int64_t launch, double time) {
    Sums& sums = sums_of(sort, name);
    add_to(sums.whole, {time, 1});
    if (launch < batch_starts_[0] || launch >= steps_end_) return;
    add_to(sums.in_steps, {time, 1});
    size_t batch = batch_count - 1;
    while (launch < batch_starts_[batch]) --batch;
    sums.by_batch[batch] += time;
  }

  void add_to(RunCosts& run, double ranks) const {
    add_to(run, RunCosts::elapsed(), elapsed(), ranks);
    for (const Sums& sums : sums_) {
      add_to(run, {sums.sort, label(sums.sort, sums.name)}, sums, ranks);
      if (sums.sort == Sort::kernel) add_to(run, RunCosts::all_kernels(), sums, ranks);
    }
  }

  [[nodiscard]] bool has_batches() const { return steady_.step_count() >= int64_t{batch_count}; }

 private:
  struct Sums {
    Sort sort = Sort::total;
    NameId name = 0;
    Cost whole = {};
    Cost in_steps = {};
    BatchTimes by_batch = {};
  };

  Sums& sums_of(Sort sort, NameId name) {
    std::vector<uint32_t>& places = places_[sort];
    places.resize(trace_.names.size(), no_row);
    if (places[name] == no_row) {
      places[name] = sums_.size();
      sums_.push_back({sort, name});
    }
    return sums_[places[name]];
  }

  [[nodiscard]] size_t first_step_of(size_t batch) const {
    return steady_.first_step + steady_.step_count() * batch / batch_count;
  }

  [[nodiscard]] Sums elapsed() const {
    const auto length = [&](Interval time) {
      return static_cast<double>(recorded_length(trace_, time));
    };
    Sums sums{
        .whole = {length(steady_.window), 1},
        .in_steps = {length(steady_.time_of_steps()), static_cast<double>(steady_.step_count())}};
    const std::vector<Step>& steps = steady_.steps.list;
    for (size_t batch = 0; has_batches() && batch < batch_count; ++batch) {
      sums.by_batch[batch] =
          length(hull(steps[first_step_of(batch)].time, steps[first_step_of(batch + 1) - 1].time));
    }
    return sums;
  }

  void add_to(RunCosts& run, const Subject& subject, const Sums& sums, double ranks) const {
    add_to(run.whole.costs[subject], sums.whole, ranks);
    if (sums.in_steps.count == 0) return;
    add_to(run.per_step.costs[subject], sums.in_steps,
           ranks * static_cast<double>(steady_.step_count()));
    if (!has_batches()) return;
    BatchTimes& times = run.by_batch[subject];
    for (size_t batch = 0; batch < batch_count; ++batch) {
      const auto steps = static_cast<double>(first_step_of(batch + 1) - first_step_of(batch));
      times[batch] += sums.by_batch[batch] / (ranks * steps);
    }
  }

  static void add_to(Cost& sum, Cost more, double parts = 1) {
    sum.time += more.time / parts;
    sum.count += more.count / parts;
  }

  // Without what differs from one run or format to the next.
  [[nodiscard]] std::string label(Sort sort, NameId id) const {
    std::string name = trace_.names[id];
    if (sort == Sort::transfer && name.starts_with("[CUDA ")) return name.erase(1, 5);
    if (sort < Sort::range) return name;
    const std::string_view text = without_call_ids(name);
    const std::string& step = steady_.steps.name;
    return !step.empty() && without_number(text) == step ? step : std::string(text);
  }

  const TraceInfo& trace_;
  const SteadyState& steady_;
  std::array<int64_t, batch_count> batch_starts_{};
  int64_t steps_end_ = no_value;
  std::vector<Sums> sums_;
  std::map<Sort, std::vector<uint32_t>> places_;  // in sums_, by name
};

// A range may own work from any part of the run, so this loads the ranges and launches whole.
void add_ranges(const StoredTrace& stored, Tally& tally) {
  if (stored[Kind::range].empty()) return;
  Needs needs = Needs().add(device_work, {Value::duration});
  RangeLaunches::add_needs(needs, device_work);
  const Trace trace = stored.load(needs);
  const Events& ranges = trace[Kind::range];
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    tally.add(Sort::range, ranges[Ref::name][row], ranges.start(row),
              static_cast<double>(ranges.duration(row)));
  }
  const auto [launches, distinct, owners] = join_ranges_to_launches(
      trace, ranges_by_thread(trace), device_work, Ownership::with_backward);
  Column<double> time_before(1, 0);
  for (const RangeLaunches::Launch& launch : launches) {
    time_before.push_back(time_before.back() +
                          static_cast<double>(trace[launch.kind].duration(launch.row)));
  }
  for (const auto [range, first, last] : owners) {
    tally.add(Sort::range_work, ranges[Ref::name][range], ranges.start(range),
              time_before[last] - time_before[first]);
  }
}

void add_commands(const StoredTrace& trace, const Devices& devices, const SteadyState& steady,
                  Tally& tally) {
  // What was queued before the recording began belongs to none of its steps. That is the work
  // without a launch, until the device's first command that has one and the steady state begin.
  std::map<int64_t, int64_t> first_launched;
  for_each_command(trace, [&](std::span<const DeviceCommand> commands) {
    for (const DeviceCommand& command : commands) {
      if (first_launched.size() == devices.size()) return;
      if (command.call != no_row)
        first_launched.try_emplace(trace.devices[command.device].physical, command.start);
    }
  });
  const std::vector<int64_t*> first_on = by_device_index(trace, first_launched);
  for_each_command(trace, [&](std::span<const DeviceCommand> commands) {
    for (const DeviceCommand& command : commands) {
      const int64_t* first = first_on[command.device];
      const bool is_earlier =
          command.call == no_row &&
          (command.start < steady.window.start || (first != nullptr && command.start < *first));
      tally.add(command.is_transfer() ? Sort::transfer : Sort::kernel, command.name,
                is_earlier ? no_value : command.launch.start,
                static_cast<double>(command.time().length()));
    }
  });
}

void add_communication(const StoredTrace& trace, Tally& tally) {
  const Needs needs =
      Needs().add(Kind::communication, {Value::start, Value::duration, Ref::name, Ref::exchange});
  for_each_slice(trace, needs, [&](const Slice& slice) {
    const Events& calls = slice[Kind::communication];
    for (const RowIndex row : slice.rows(Kind::communication)) {
      if (!holds_host(slice, row)) continue;
      tally.add(Sort::communication, calls[Ref::name][row], calls.start(row),
                static_cast<double>(calls.duration(row)));
    }
  });
}

// The time for a token includes its share of the prompt, as a program's own timer has it. Of
// several prompts, the first warms up.
SteadyState with_whole_prompts(SteadyState steady, const TraceInfo& trace) {
  const Steps& steps = steady.steps;
  if (steps.prompts.empty() || trace.chosen != all_time) return steady;
  const size_t second = steps.prompts.size() > 1 ? steps.index_at(steps.prompts[1]) : 0;
  steady.first_step = second < steps.list.size() ? second : 0;
  steady.window = steady.time_of_steps();
  return steady;
}

void add_to_shape(const TraceInfo& trace, const SteadyState& steady, RunShape& shape) {
  if (shape.ranks++ == 0) {
    shape.step = steady.steps.name;
    shape.step_noun = steady.steps.noun();
    shape.inferred_steps = steady.steps.are_from_stacks() ? std::ssize(steady.steps.list) : 0;
    shape.device = trace.names[trace.devices.back().name];
  }
  if (steady.step_count() == 0) shape.step.clear();
  shape.job_size = std::max(shape.job_size, trace.job_size);
}

// Adds a rank's share of the run's costs. Returns whether it has enough steps for the batches.
bool add_rank(const Input& input, const StoredTrace& trace, const SteadyState& steady, double ranks,
              RunCosts& run) {
  if (trace.is_instrumented) {
    throw Error(
        "{}: its kernels ran instrumented, so its times cannot be compared; profile without -t",
        input.job.source);
  }
  add_to_shape(trace, steady, run.shape);
  // Any stretch of steps gives a step's costs, but those of a whole run need all its detail.
  run.is_incomplete |=
      trace.is_partial || trace.has_losses || (dropped_time(trace) && steady.step_count() == 0);

  Tally tally(trace, steady);
  add_commands(trace, survey_devices(trace), steady, tally);
  add_ranges(trace, tally);
  add_communication(trace, tally);
  tally.add_to(run, ranks);
  add_source_costs(trace, steady, ranks, run);
  add_counts(trace, steady, ranks, run);
  return tally.has_batches();
}

}  // namespace

RunCosts measure_run(const std::vector<Input>& jobs) {
  Needs needs = RuleRunner::needs();
  RangeLaunches::add_needs(needs, device_work);
  needs.add(device_work, {Ref::name});
  add_source_cost_needs(needs);
  add_count_needs(needs);

  double ranks = 0;
  for (const Input& input : jobs) ranks += static_cast<double>(input.job.ranks.size());
  RunCosts run{jobs[0].job.source};
  bool has_batches = true;
  std::set<std::string> hosts;
  RuleRunner rules(jobs[0], RuleRunner::Gains::left_out);
  for (const Input& input : jobs) {
    input.scan_ranks(needs, [&](StoredTrace& trace) {
      // Replicas are alike, so the findings are those of the first.
      const auto timeline = &input == jobs.data() ? timeline_of(input.options, trace) : nullptr;
      const Devices devices = timeline ? timeline->devices : survey_devices(trace);
      SteadyState steady =
          timeline ? timeline->steady : steady_state_of(input.options, trace, devices);
      steady = with_whole_prompts(comparable_state(steady, trace, devices), trace);
      std::optional<RankFindings> found;
      if (timeline) {
        StoredTrace copy = trace;  // What the rules could not observe does not bear on a diff.
        found = rules.scan(copy, timeline.get(), std::ssize(input.job.ranks));
      }
      return [&, steady = std::move(steady), found = std::move(found)]() mutable {
        has_batches &= add_rank(input, trace, steady, ranks, run);
        if (found) rules.merge(*std::move(found));
        for (const Process& process : trace.processes) hosts.insert(trace.names[process.host]);
      };
    });
  }
  if (!has_batches) run.by_batch.clear();
  const auto is_work = [](const auto& entry) {
    return entry.first != RunCosts::elapsed() && !entry.first.is_attribution();
  };
  if (std::ranges::none_of(run.whole.costs, is_work))
    throw NothingToCompare("{}: it holds no device work, communication or range to compare",
                           run.source);
  run.findings = findings_of(rules, hosts);
  return run;
}

}  // namespace accelkit
