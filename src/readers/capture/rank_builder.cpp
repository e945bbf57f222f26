#include "readers/capture/rank_builder.h"

#include "readers/capture/device_clock.h"

namespace accelkit::capture {

RankBuilder::RankBuilder(const Needs& needs, int64_t job_start_unix_time)
    : trace(needs), spelling(needs.spelling), job_start_unix_time_(job_start_unix_time) {}

int64_t RankBuilder::clock_offset(const FileHeader& header) {
  const int64_t offset = subtract_wrapping(
      subtract_wrapping(header.anchor.unix_time, job_start_unix_time_), header.anchor.time);
  return clock_offsets_.try_emplace({text_in(header.host), header.clock}, offset).first->second;
}

uint32_t RankBuilder::process(const FileHeader& header) {
  return index_for(std::tuple(text_in(header.host), header.pid, header.process_start_ticks),
                   process_ids_, trace.processes, [&] { return Process{header.pid}; });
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
  trace[Kind::range].append(range);
}

Trace RankBuilder::finish() && {
  for (Event& range : open_ranges_) {
    add_range(range, processes[trace.threads[range[Ref::thread]].process].last_time);
  }
  int64_t number = 0;
  for (const auto& [identity, index] : device_ids_) {
    trace.devices[index].number = trace.devices[index].physical = number++;
  }
  std::ranges::sort(windows, {}, &Interval::start);
  int64_t recorded_to = -max_time;
  for (const Interval window : windows) {
    if (window.length() <= 0) continue;
    if (window.start > recorded_to) trace.pauses.push_back({recorded_to, window.start});
    recorded_to = std::max(recorded_to, window.end);
  }
  if (!windows.empty() && recorded_to < max_time) trace.pauses.push_back({recorded_to, max_time});
  return std::move(trace);
}

}  // namespace accelkit::capture
