#include "readers/capture/rank_builder.h"

#include "analysis/communication.h"
#include "base/error.h"
#include "base/units.h"
#include "readers/capture/device_clock.h"

namespace accelkit::capture {
namespace {

// All the time that none of the intervals covers, in order.
std::vector<Interval> gaps_between(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start);
  std::vector<Interval> gaps;
  int64_t covered_to = -max_time;
  for (const Interval interval : intervals) {
    if (interval.length() <= 0) continue;
    if (interval.start > covered_to) gaps.push_back({covered_to, interval.start});
    covered_to = std::max(covered_to, interval.end);
  }
  if (covered_to < max_time) gaps.push_back({covered_to, max_time});
  return gaps;
}

std::vector<Interval> union_of(std::vector<Interval> intervals, std::span<const Interval> more) {
  intervals.insert(intervals.end(), more.begin(), more.end());
  return gaps_between(gaps_between(std::move(intervals)));
}

void warn_of_heavy_recording(const std::map<uint32_t, RankBuilder::Overhead>& by_thread,
                             StoredTrace& trace) {
  constexpr double least_cost = 2e8;  // nanoseconds; less is not worth a warning
  constexpr double least_share = 0.1;
  if (!trace.recording || trace.is_instrumented || by_thread.empty()) return;
  const auto [records, nanoseconds] =
      std::ranges::max_element(by_thread, {}, [](const auto& entry) {
        return entry.second.nanoseconds;
      })->second;
  const auto cost = static_cast<double>(nanoseconds);
  const auto time = static_cast<double>(recorded_length(trace, *trace.recording));
  if (cost < least_cost || cost < least_share * time) return;
  trace.warnings.push_back(fmt::format(
      "Recording was heavy: one thread wrote {:.1f} million records in {}, which slowed it by an "
      "estimated {}. Short calls and ranges look longer than they are.",
      static_cast<double>(records) / 1e6, readable_time(time),
      readable_time(std::min(cost, time))));
}

}  // namespace

RankBuilder::RankBuilder(const Needs& needs, int64_t job_start_unix_time)
    : trace(needs),
      spelling(needs.spelling),
      memory_parts(needs.memory_parts),
      job_start_unix_time_(job_start_unix_time) {}

int64_t RankBuilder::clock_offset(const FileHeader& header) {
  const int64_t offset = subtract_wrapping(
      subtract_wrapping(header.anchor.unix_time, job_start_unix_time_), header.anchor.time);
  return clock_offsets_.try_emplace({text_in(header.host), header.clock}, offset).first->second;
}

uint32_t RankBuilder::process(const FileHeader& header) {
  return index_for(std::tuple(text_in(header.host), header.pid, header.process_start_ticks),
                   process_ids_, trace.processes,
                   [&] { return Process{header.pid, trace.names.intern(text_in(header.host))}; });
}

uint32_t RankBuilder::thread(uint32_t process, int64_t tid) {
  return index_for(std::pair(process, tid), thread_ids_, trace.threads,
                   [&] { return Thread{.process = process, .tid = tid}; });
}

uint32_t RankBuilder::device(const std::string& host, const std::string& place, uint32_t position,
                             std::string_view name) {
  return index_for(std::tuple(host, place, position, std::string(name)), device_ids_, trace.devices,
                   [&] { return Device{.name = trace.names.intern(name)}; });
}

void RankBuilder::add_range(Event range, int64_t end) {
  range[Value::duration] = end - range[Value::start];
  if (wants(Kind::range)) trace[Kind::range].append(range);
  // Gloo has no collector: its calls are known by PyTorch's start/end ranges.
  const std::string& name = trace.names[range[Ref::name]];
  const bool is_nested = range[Ref::style] == static_cast<uint32_t>(RangeStyle::push_pop);
  if (!wants(Kind::communication) || is_nested || !name.starts_with("gloo:")) return;
  range[Ref::exchange] = static_cast<uint32_t>(exchange_of_call(name));
  trace[Kind::communication].append(range);
}

StoredTrace RankBuilder::finish() && {
  for (Event& range : open_ranges_) {
    add_range(range, processes[trace.threads[range[Ref::thread]].process].last_time);
  }
  int64_t number = 0;
  for (const auto& [identity, index] : device_ids_) {
    trace.devices[index].number = trace.devices[index].physical = number++;
  }
  trace.memory = std::move(memory).finish(trace);
  if (!windows.empty()) trace.pauses = gaps_between(windows);
  if (switched_on) trace.pauses = union_of(trace.pauses, gaps_between(*switched_on));
  const Interval run = trace.recording.value_or(Interval{0, max_time});
  if (!trace.pauses.empty() && recorded_length(trace, run) == 0) {
    trace.warnings.emplace_back(
        "Recording never started: the delay did not pass, or the trigger did not occur. A range in "
        "a domain is named range:NAME@DOMAIN.");
  }
  if (!hidden_times.empty()) trace.pauses = union_of(trace.pauses, hidden_times);
  warn_of_heavy_recording(overhead_by_thread, trace);
  trace.close();
  return std::move(trace);
}

}  // namespace accelkit::capture
