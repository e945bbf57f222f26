// The rules of `nsys analyze` that list when a process left a device idle.
#include <cmath>

#include "model/interval_set.h"
#include "reports/top_rows.h"

namespace accelkit {
namespace {

constexpr int64_t millisecond = 1'000'000;
constexpr std::array gap_parameters{row_limit, Parameter{"gap", 500, 0, max_time / millisecond}};
constexpr std::array use_parameters{row_limit, Parameter{"threshold", 50, 0, INT32_MAX},
                                    Parameter{"chunks", 30, 1, 1000}};

struct Busy {
  Interval time;
  int64_t context;
};

// What one process did on one device, with the profiler's overhead meanwhile and the pauses.
struct Usage {
  Row place;  // PID, Device ID
  std::vector<Busy> busy;
  Interval span;
  int64_t context = no_value;  // of the last work
};

void add_excuses(const Trace& trace, uint32_t process, Usage& usage) {
  const Events& overhead = trace[Kind::overhead];
  for (RowIndex row = 0; row < overhead.size(); ++row) {
    const Interval time{overhead.start(row), overhead.end(row)};
    if (trace.thread(Kind::overhead, row).process == process && time.start > usage.span.start &&
        time.end < usage.span.end) {
      usage.busy.push_back({time, usage.context});
    }
  }
  for (const Interval pause : trace.pauses) {
    if (overlap_length(pause, usage.span) > 0)
      usage.busy.push_back({overlap(pause, usage.span), usage.context});
  }
}

void for_each_usage(const Input& input, const std::function<void(const Trace&, Usage&)>& visit) {
  Needs needs;
  needs.add(device_work,
            {Value::start, Value::duration, Value::context, Ref::process, Ref::device});
  needs.add(Kind::overhead, {Value::start, Value::duration, Ref::thread});
  input.for_each_rank(needs, [&](const Trace& trace) {
    std::map<std::pair<uint32_t, int64_t>, Usage> usages;  // by process and device
    for (const Kind kind : device_work) {
      const Events& work = trace[kind];
      for (RowIndex row = 0; row < work.size(); ++row) {
        Usage& usage =
            usages[{work[Ref::process][row], trace.devices[work[Ref::device][row]].number}];
        const Busy busy{{work.start(row), std::max(work.start(row), work.end(row))},
                        work[Value::context][row]};
        usage.span = usage.busy.empty() ? busy.time : hull(usage.span, busy.time);
        if (busy.time.end == usage.span.end) usage.context = busy.context;
        usage.busy.push_back(busy);
      }
    }
    for (auto& [key, usage] : usages) {
      usage.place = {observed(trace.processes[key.first].pid), observed(key.second)};
      add_excuses(trace, key.first, usage);
      visit(trace, usage);
    }
  });
}

// As in nsys, context 0 is none, which a migration of unified memory has.
Row row_of(Row cells, Interval time, const Usage& usage, int64_t context) {
  append(cells, {time.length(), time.start, usage.place[0], usage.place[1],
                 context == no_value ? 0 : context});
  return cells;
}

Document finish(TopRows& top, std::vector<Heading> columns) {
  columns.insert(columns.end(), {{"Duration", Unit::duration},
                                 {"Start", Unit::timestamp},
                                 {"PID"},
                                 {"Device ID"},
                                 {"Context ID"}});
  return top.finish(std::move(columns), true);
}

Document make_gaps(const Input& input) {
  const int64_t least = input.arguments.at("gap") * millisecond;
  TopRows top(input);
  for_each_usage(input, [&](const Trace& trace, Usage& usage) {
    std::ranges::stable_sort(usage.busy, {}, [](const Busy& busy) { return busy.time.start; });
    Busy last = usage.busy[0];
    for (const Busy& next : usage.busy) {
      const Interval gap{last.time.end, next.time.start};
      if (gap.length() > least) {
        top.add(trace, {-static_cast<double>(gap.length()), gap.start},
                [&] { return row_of({}, gap, usage, last.context); });
      }
      if (next.time.end >= last.time.end) last = next;
    }
  });
  return finish(top, {});
}

// The work in each slice of the span. As in nsys, work that overlaps counts more than once.
std::vector<double> work_by_chunk(const Usage& usage, int64_t size) {
  std::vector<double> work((usage.span.length() + size - 1) / size);
  for (const auto& [time, context] : usage.busy) {
    for (int64_t chunk = (time.start - usage.span.start) / size; chunk < std::ssize(work);
         ++chunk) {
      const int64_t start = usage.span.start + chunk * size;
      if (start >= time.end) break;
      work[chunk] += static_cast<double>(overlap_length(time, {start, start + size}));
    }
  }
  return work;
}

Document make_low_use(const Input& input) {
  const auto threshold = static_cast<double>(input.arguments.at("threshold"));
  const int64_t chunks = input.arguments.at("chunks");
  TopRows top(input);
  for_each_usage(input, [&](const Trace& trace, const Usage& usage) {
    const int64_t size = std::max<int64_t>((usage.span.length() + chunks - 1) / chunks, 1);
    Interval low{usage.span.start,
                 usage.span.start};  // the latest run of chunks under the threshold
    double work_in_low = 0;
    const auto list_low = [&] {
      if (low.length() == 0) return;
      const double use = std::round(1000 * work_in_low / static_cast<double>(low.length())) / 10;
      top.add(trace, {use, low.length()}, [&] { return row_of({use}, low, usage, usage.context); });
    };
    for (const double work : work_by_chunk(usage, size)) {
      const Interval chunk{low.end, std::min(low.end + size, usage.span.end)};
      if (work / static_cast<double>(chunk.length()) * 100 < threshold) {
        work_in_low += work;
      } else {
        list_low();
        low.start = chunk.end;
        work_in_low = 0;
      }
      low.end = chunk.end;
    }
    list_low();
  });
  return finish(top, {{"In-Use", Unit::percent}});
}

}  // namespace

const Report device_gaps{.name = "gpu_gaps",
                         .short_name = "gaps",
                         .old_name = "gpu-starv",
                         .title = "The longest times that a device was idle",
                         .nsys_title = "GPU Gaps",
                         .parameters = gap_parameters,
                         .make = make_gaps};

const Report low_use{.name = "gpu_time_util",
                     .short_name = "low_use",
                     .old_name = "gpu-low-util",
                     .title = "The times when a device was least used",
                     .nsys_title = "GPU Time Utilization",
                     .parameters = use_parameters,
                     .make = make_low_use};

}  // namespace accelkit
