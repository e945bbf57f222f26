#include "analysis/steady_state.h"

#include "analysis/activity_sweep.h"
#include "analysis/call_roles.h"
#include "analysis/collectives.h"
#include "model/interval_set.h"

namespace accelkit {
namespace {

// A first step this much slower than the median is warming up, and not merely varying.
constexpr double warm_up_factor = 1.5;

size_t count_warm_up(std::span<const Step> steps) {
  std::vector<int64_t> times;
  times.reserve(steps.size());
  for (const Step& step : steps) times.push_back(step.time.length());
  const auto median = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, median);
  const auto is_slow = [&](const Step& step) {
    return static_cast<double>(step.time.length()) > warm_up_factor * static_cast<double>(*median);
  };
  return std::ranges::find_if_not(steps, is_slow) - steps.begin();
}

// What the program does between the steps' ranges counts with the next step, so the first lacks it.
bool is_first_cut_short(const Trace& trace, const std::vector<Step>& steps) {
  constexpr double most_between = 0.02;
  if (steps.size() < 2 || steps[0].host.start < trace[Kind::range].start(steps[0].range))
    return false;
  int64_t between = 0;
  for (const Step& step : steps)
    between += recorded_length(trace, {step.host.start, trace[Kind::range].start(step.range)});
  const int64_t whole = recorded_length(trace, {steps[0].host.start, steps.back().host.end});
  return static_cast<double>(between) > most_between * static_cast<double>(whole);
}

int64_t end_of_loading(const Trace& trace, int64_t before) {
  const Events& calls = trace[Kind::call];
  CallRoles roles(trace);
  int64_t end = no_value;
  for (RowIndex call = 0; call < calls.size(); ++call) {
    if (calls.end(call) <= before && roles.of(call) == CallRole::loading) {
      end = std::max(end, calls.end(call));
    }
  }
  return end;
}

// A kernel's first launch loads it, and often compiles it or fills a cache. One that first appears
// after a third of the launches begins another phase, and is not start-up.
std::optional<Interval> repeating_kernels(const Trace& trace, const Lane& lane) {
  const auto computes = [](const DeviceCommand& command) { return !command.is_transfer(); };
  const int64_t launches = std::ranges::count_if(lane, computes);
  std::vector<bool> is_seen(trace.names.size());
  int64_t position = 0;
  int64_t distinct = 0;
  int64_t early_until = 0;
  Interval window{no_value, no_value};
  for (const DeviceCommand& command : lane) {
    if (!computes(command)) continue;
    const NameId name =
        command.kind == Kind::kernel ? trace[Kind::kernel][Ref::name][command.row] : 0;
    const bool is_early = 3 * position++ < launches;
    if (is_early) early_until = command.end;
    if (is_early && !is_seen[name]) window.start = std::max(window.start, command.end);
    distinct += is_seen[name] ? 0 : 1;
    is_seen[name] = true;
    window.end = std::max(window.end, command.end);
  }
  if (launches < 4 || launches < 2 * distinct) return std::nullopt;

  window.start = std::max(window.start, end_of_loading(trace, early_until));
  const auto first = std::ranges::lower_bound(lane, window.start, {}, &DeviceCommand::start);
  if (first == lane.end() || first->start >= window.end) return std::nullopt;
  return Interval{first->start, window.end};
}

// The first collective absorbs the differences in when the ranks started.
std::optional<Interval> between_collectives(const Trace& trace) {
  const Events& calls = trace[Kind::communication];
  int64_t first_end = all_time.end;
  int64_t last_end = no_value;
  int64_t collectives = 0;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (!holds_host(trace, row)) continue;
    last_end = std::max(last_end, calls.end(row));
    if (!needs_all_ranks(trace, row)) continue;
    first_end = std::min(first_end, calls.end(row));
    ++collectives;
  }
  // A lone barrier may open a loop of messages, or close one.
  int64_t earlier = 0;
  int64_t later = 0;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    if (holds_host(trace, row)) ++(calls.start(row) < first_end ? earlier : later);
  }
  if (first_end >= last_end || (collectives < 3 && later < 3 * earlier)) return std::nullopt;
  return Interval{first_end, last_end};
}

}  // namespace

Interval extent_of_work(const Trace& trace, const Lanes& devices) {
  std::optional<Interval> extent;
  const auto include = [&](Interval part) { extent = hull(extent.value_or(part), part); };
  for (const auto& [device, lane] : devices) include(span_of(lane));
  if (extent) return *extent;
  for (const Kind kind : {Kind::communication, Kind::range, Kind::call}) {
    const Events& events = trace[kind];
    for (RowIndex row = 0; row < events.size(); ++row) {
      if (kind == Kind::communication && !holds_host(trace, row)) continue;
      include({events.start(row), std::max(events.start(row), events.end(row))});
    }
  }
  return extent.value_or(trace.recording.value_or(Interval{}));
}

double computation_outside(const Trace& trace, const Lanes& devices, Interval window) {
  double all = 0;
  double inside = 0;
  for (const auto& [device, lane] : devices) {
    for (const DeviceCommand& command : lane) {
      if (sort_of_work(trace, command.kind, command.row) != WorkSort::compute) continue;
      all += static_cast<double>(command.time().length());
      inside += static_cast<double>(overlap_length(command.time(), window));
    }
  }
  return all > 0 ? 1 - inside / all : 0;
}

void SteadyState::add_needs(Needs& needs) {
  Steps::add_needs(needs);
  needs.add(std::array{Kind::kernel, Kind::call}, {Ref::name});
  needs.add(Kind::communication, {Value::start, Value::duration, Ref::name, Ref::exchange});
}

SteadyState find_steady_state(const Trace& trace, const Lanes& devices,
                              const std::string& step_range, bool keeps_all) {
  using Basis = SteadyState::Basis;
  Steps steps = find_steps(trace, devices, step_range);
  size_t first = is_first_cut_short(trace, steps.list) ? 1 : 0;
  if (keeps_all) {
    Interval all = extent_of_work(trace, devices);
    for (const Step& step : steps.list) all = hull(all, step.time);
    return {Basis::everything, overlap(all, trace.chosen), std::move(steps), first};
  }
  if (!steps.list.empty()) {
    first += count_warm_up(std::span(steps.list).subspan(first));
    const Interval window{steps.list[first].time.start, steps.list.back().time.end};
    return {Basis::steps, window, std::move(steps), first};
  }
  if (devices.empty()) {
    if (const auto window = between_collectives(trace)) return {Basis::collectives, *window, {}};
  } else {
    const auto busiest = std::ranges::max_element(
        devices, {}, [](const auto& entry) { return entry.second.size(); });
    const auto window = repeating_kernels(trace, busiest->second);
    if (window && computation_outside(trace, devices, *window) <= 0.5) {
      return {Basis::kernels, *window, {}};
    }
  }
  return {Basis::everything, extent_of_work(trace, devices), {}};
}

}  // namespace accelkit
