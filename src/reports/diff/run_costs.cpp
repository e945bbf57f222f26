#include "reports/diff/run_costs.h"

#include "base/error.h"
#include "reports/phases.h"
#include "analysis/activity.h"
#include "analysis/collectives.h"
#include "model/kernel_names.h"
#include "analysis/range_launches.h"
#include "analysis/ranges.h"

namespace accelkit {
namespace {

using Sort = Subject::Sort;

// One rank's sums, by name id, over the whole run and over its steady steps.
class Tally {
 public:
  Tally(const Trace& trace, const SteadyState& steady) : trace_(trace), steady_(steady) {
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
    add_to(run.whole[subject], sums.whole, ranks);
    if (sums.in_steps.count == 0) return;
    add_to(run.per_step[subject], sums.in_steps, ranks * static_cast<double>(steady_.step_count()));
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

  const Trace& trace_;
  const SteadyState& steady_;
  std::array<int64_t, batch_count> batch_starts_{};
  int64_t steps_end_ = no_value;
  std::vector<Sums> sums_;
  std::map<Sort, std::vector<uint32_t>> places_;  // in sums_, by name
};

void add_ranges(const Trace& trace, Tally& tally) {
  const Events& ranges = trace[Kind::range];
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    tally.add(Sort::range, ranges[Ref::name][row], ranges.start(row),
              static_cast<double>(ranges.duration(row)));
  }
  if (ranges.empty()) return;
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

void add_commands(const Trace& trace, const Lane& lane, const SteadyState& steady, Tally& tally) {
  const auto launched =
      std::ranges::find_if(lane, [](const DeviceCommand& one) { return one.call != no_row; });
  const int64_t own_start =
      std::max(steady.window.start, launched == lane.end() ? no_value : launched->start);
  for (const DeviceCommand& command : lane) {
    // What was queued before the recording began belongs to none of its steps.
    const bool is_earlier = command.call == no_row && command.start < own_start;
    tally.add(command.is_transfer() ? Sort::transfer : Sort::kernel,
              trace[command.kind][Ref::name][command.row],
              is_earlier ? no_value : launch_time(trace, command),
              static_cast<double>(command.time().length()));
  }
}

void add_communication(const Trace& trace, Tally& tally) {
  const Events& calls = trace[Kind::communication];
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (holds_host(trace, row))
      tally.add(Sort::communication, calls[Ref::name][row], calls.start(row),
                static_cast<double>(calls.duration(row)));
  }
}

// Adds a rank's share of the run's costs. Returns whether it has enough steps for the batches.
bool add_rank(const Input& input, const Trace& trace, double ranks, RunCosts& run) {
  if (trace.is_instrumented) {
    throw Error(
        "{}: its kernels ran instrumented, so its times cannot be compared; profile without -t",
        input.job.source);
  }
  const Lanes devices = commands_by_device(trace);
  const SteadyState steady = comparable_state_of(input, trace, devices);
  if (run.ranks++ == 0) run.step_range = steady.steps.name;
  if (steady.step_count() == 0) run.step_range.clear();
  run.job_size = std::max(run.job_size, trace.job_size);
  run.is_incomplete |= trace.is_partial || trace.has_losses;

  Tally tally(trace, steady);
  for (const auto& [device, lane] : devices) add_commands(trace, lane, steady, tally);
  add_ranges(trace, tally);
  add_communication(trace, tally);
  tally.add_to(run, ranks);
  return tally.has_batches();
}

}  // namespace

RunCosts measure_run(const std::vector<Input>& jobs) {
  Needs needs;
  SteadyState::add_needs(needs);
  RangeLaunches::add_needs(needs, device_work);
  needs.add(device_work, {Ref::name});

  double ranks = 0;
  for (const Input& input : jobs) ranks += static_cast<double>(input.job.ranks.size());
  RunCosts run{jobs[0].job.source};
  bool has_batches = true;
  for (const Input& input : jobs) {
    input.for_each_rank(
        needs, [&](const Trace& trace) { has_batches &= add_rank(input, trace, ranks, run); });
  }
  if (!has_batches) run.by_batch.clear();
  if (run.whole.size() <= 1)
    throw Error("{}: it holds no device work, communication or range to compare", run.source);
  return run;
}

}  // namespace accelkit
