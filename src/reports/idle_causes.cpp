// Why devices and streams were idle.
#include "reports/report.h"
#include "analysis/idle.h"
#include "model/labels.h"
#include "analysis/steps.h"

namespace accelkit {
namespace {

enum Cause : uint8_t { host, sync, communication, other_stream, queued, profiler, unknown };
constexpr std::array cause_titles{"Host Too Slow", "Sync",     "Host Comm", "Other Stream",
                                  "Queued",        "Profiler", "Not Known"};

// About the longest that a launched command takes to start once nothing holds it back.
constexpr int64_t start_latency = 20'000;

constexpr int64_t stream_wait_event = 2;  // CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT

// Tells a command that was held back by another stream from one that was merely slow to start.
class StreamWaits {
 public:
  StreamWaits(const Trace& trace, const Lanes& devices) : trace_(trace) {
    for (const auto& [device, lane] : devices) {
      for (const DeviceCommand& command : lane) ends_.push_back(command.end);
    }
    std::ranges::sort(ends_);
    const Events& waits = trace[Kind::synchronization];
    for (RowIndex row = 0; row < waits.size(); ++row) {
      if (trace.name(Kind::synchronization, row) != wait_label(stream_wait_event)) continue;
      recorded_.emplace_back(waits[Value::stream][row], waits.start(row));
    }
    std::ranges::sort(recorded_);
  }

  // The stream was told to wait, or the command started just as other work ended.
  [[nodiscard]] bool held_back(const Idle& idle) const {
    if (idle.time <= start_latency || idle.next == nullptr) return false;
    const DeviceCommand& next = *idle.next;
    const auto end = std::ranges::lower_bound(ends_, next.start - start_latency);
    if (end != ends_.end() && *end <= next.start) return true;

    const int64_t stream = trace_[next.kind][Value::stream][next.row];
    const int64_t since =
        idle.previous != nullptr ? launch_time(trace_, *idle.previous) : idle.gap.start;
    const auto wait = std::ranges::lower_bound(recorded_, std::pair(stream, since));
    return wait != recorded_.end() && *wait <= std::pair(stream, launch_time(trace_, next));
  }

 private:
  const Trace& trace_;
  Column<int64_t> ends_;
  std::vector<std::pair<int64_t, int64_t>> recorded_;  // stream, time
};

Cause cause_of(const Idle& idle, const StreamWaits& waits) {
  switch (idle.cause) {
    case Idle::Cause::host:
      return host;
    case Idle::Cause::stall:
      return idle.stall->cause == Stall::Cause::communication ? communication : sync;
    case Idle::Cause::queued:
      return waits.held_back(idle) ? other_stream : queued;
    case Idle::Cause::profiler:
      return profiler;
    default:
      return waits.held_back(idle) ? other_stream : unknown;
  }
}

template <bool ByStream>
void list(const Input& input, const Trace& trace, const RowSink& sink) {
  const Lanes devices = commands_by_device(trace);
  const IdleSplitter splitter(trace, devices);
  const StreamWaits waits(trace, devices);
  const Steps steps = ByStream ? Steps() : find_steps(trace, devices, input.options.step_range);
  const auto add_row = [&](Row row, const Lane& lane) {
    std::array<int64_t, cause_titles.size()> times{};
    int64_t total = 0;
    splitter.split(lane, steps.time_with(lane), [&](const Idle& idle) {
      times[cause_of(idle, waits)] += idle.time;
      total += idle.time;
    });
    row.emplace_back(total);
    row.insert(row.end(), times.begin(), times.end());
    sink(row);
  };
  for (const auto& [device, lane] : devices) {
    if (!ByStream) add_row({observed(device)}, lane);
    for (const auto& [stream, part] : ByStream ? split_by_stream(trace, lane) : Lanes()) {
      add_row({observed(device), observed(stream)}, part);
    }
  }
}

template <bool ByStream>
Document make(const Input& input) {
  Needs needs;
  IdleSplitter::add_needs(needs);
  if (!ByStream) Steps::add_needs(needs);
  needs.add(device_work, {Value::stream});
  needs.add(Kind::synchronization, {Value::start, Value::stream, Ref::name});
  std::vector<Heading> columns{{"Device"}};
  if (ByStream) columns.push_back({"Stream"});
  columns.push_back({"Idle", Unit::duration});
  for (const char* title : cause_titles) columns.push_back({title, Unit::duration});
  Input with_rank = input;
  with_rank.show_rank = true;
  return with_rank.listing(std::move(columns), needs, std::bind_front(list<ByStream>, input));
}

}  // namespace

const Report device_idle{.name = "gpu_idle",
                         .short_name = "idle",
                         .title = "Why each device was idle",
                         .make = make<false>};

const Report stream_idle{.name = "stream_idle",
                         .short_name = "stream_idle",
                         .title = "Why each stream was idle",
                         .make = make<true>};

}  // namespace accelkit
