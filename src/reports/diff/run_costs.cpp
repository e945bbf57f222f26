#include "reports/diff/run_costs.h"

#include "base/error.h"
#include "reports/phases.h"
#include "trace/activity.h"
#include "trace/collectives.h"
#include "trace/kernel_names.h"
#include "trace/range_launches.h"
#include "trace/ranges.h"

namespace accelkit {
namespace {

using Sort = Subject::Sort;

// One rank's sums, by name id, over the whole run and over its steady steps.
class Tally {
 public:
  Tally(const Trace& trace, const SteadyState& steady) : trace_(trace), steady_(steady) {}

  void add(Sort sort, NameId name, int64_t launch, double time) {
    std::vector<Sums>& by_name = sums_[sort];
    by_name.resize(trace_.names.size());
    add_to(by_name[name].whole, {time, 1});
    const std::vector<Step>& steps = steady_.steps.list;
    if (!steps.empty() && launch >= steps[steady_.first_step].host.start &&
        launch < steps.back().host.end) {
      add_to(by_name[name].in_steps, {time, 1});
    }
  }

  void add_to(RunCosts& run, double ranks) const {
    const auto steps = static_cast<double>(steady_.step_count());
    const auto add_both = [&](const Subject& subject, const Sums& sums) {
      if (sums.whole.count > 0) add_to(run.whole[subject], sums.whole, ranks);
      if (sums.in_steps.count > 0) add_to(run.per_step[subject], sums.in_steps, ranks * steps);
    };
    const auto time = static_cast<double>(recorded_length(trace_, steady_.window));
    const auto in_steps = static_cast<double>(recorded_length(trace_, steady_.time_of_steps()));
    add_both(RunCosts::elapsed(), {{time, 1}, {in_steps, steps}});
    for (const auto& [sort, by_name] : sums_) {
      for (NameId name = 0; name < by_name.size(); ++name) {
        if (by_name[name].whole.count == 0) continue;
        add_both({sort, label(sort, name)}, by_name[name]);
        if (sort == Sort::kernel) add_both({Sort::total, "all kernels"}, by_name[name]);
      }
    }
  }

 private:
  struct Sums {
    Cost whole;
    Cost in_steps;
  };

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
  std::map<Sort, std::vector<Sums>> sums_;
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

}  // namespace

RunCosts measure_run(const Input& input) {
  Needs needs;
  SteadyState::add_needs(needs);
  RangeLaunches::add_needs(needs, device_work);
  needs.add(device_work, {Ref::name});

  RunCosts run;
  input.for_each_rank(needs, [&](const Trace& trace) {
    if (trace.is_instrumented) {
      throw Error(
          "{}: its kernels ran instrumented, so its times cannot be compared; profile without -t",
          input.job.source);
    }
    const Lanes devices = commands_by_device(trace);
    const SteadyState steady = comparable_state_of(input, trace, devices);
    if (run.ranks++ == 0) run.step_range = steady.steps.name;
    if (steady.step_count() == 0) run.step_range.clear();

    Tally tally(trace, steady);
    for (const auto& [device, lane] : devices) add_commands(trace, lane, steady, tally);
    add_ranges(trace, tally);
    const Events& calls = trace[Kind::communication];
    for (RowIndex row = 0; row < calls.size(); ++row) {
      if (holds_host(trace, row))
        tally.add(Sort::communication, calls[Ref::name][row], calls.start(row),
                  static_cast<double>(calls.duration(row)));
    }
    tally.add_to(run, static_cast<double>(input.job.ranks.size()));
  });
  if (run.whole.size() <= 1)
    throw Error("{}: it holds no device work, communication or range to compare", input.job.source);
  return run;
}

}  // namespace accelkit
