// The rules of `nsys analyze` that list when a process left a device idle.
#include <cmath>
#include <utility>

#include "analysis/devices.h"
#include "model/interval_set.h"
#include "reports/top_rows.h"

namespace accelkit {
namespace {

constexpr int64_t millisecond = 1'000'000;
constexpr std::array gap_parameters{row_limit, Parameter{"gap", 500, 0, max_time / millisecond}};
constexpr std::array use_parameters{row_limit, Parameter{"threshold", 50, 0, INT32_MAX},
                                    Parameter{"chunks", 30, 1, 1000}};

constexpr Fields overhead_columns{Value::start, Value::duration, Ref::thread};

struct Busy {
  Interval time;
  int64_t context;
};

// What one process did on one device.
struct Usage {
  Row place;  // PID, Device ID
  Interval span;
  int64_t context = no_value;     // of the last work
  std::vector<Interval> excuses;  // The profiler's overhead and the pauses, by start.
  int64_t position = 0;           // Equal rows are listed by process and device, as in nsys.
};

using UsageKey = std::pair<uint32_t, int64_t>;  // the process and the device

Needs work_needs() {
  return Needs().add(device_work,
                     {Value::start, Value::duration, Value::context, Ref::process, Ref::device});
}

// Calls visit(entry, work) in order of start, with the work's entry in the map.
template <class Entry, class Visit>
void for_each_work(const StoredTrace& trace, std::map<UsageKey, Entry>& entries, Visit visit) {
  auto entry = entries.end();
  for_each_slice(trace, work_needs(), [&](const Slice& slice) {
    for_each_by_start(slice, device_work, [&](Kind kind, RowIndex row) {
      const Events& work = slice[kind];
      const UsageKey key{work[Ref::process][row], trace.devices[work[Ref::device][row]].number};
      if (entry == entries.end() || entry->first != key) entry = entries.try_emplace(key).first;
      visit(entry->second, Busy{work_time(work, row), work[Value::context][row]});
    });
  });
}

void add_excuses(const StoredTrace& trace, const Events& overhead, uint32_t process, Usage& usage) {
  for (RowIndex row = 0; row < overhead.size(); ++row) {
    const Interval time = overhead.time(row);
    if (trace.threads[overhead[Ref::thread][row]].process == process &&
        time.start > usage.span.start && time.end < usage.span.end) {
      usage.excuses.push_back(time);
    }
  }
  for (const Interval pause : trace.pauses) {
    if (overlap_length(pause, usage.span) > 0) usage.excuses.push_back(overlap(pause, usage.span));
  }
  std::ranges::stable_sort(usage.excuses, {}, &Interval::start);
}

std::map<UsageKey, Usage> survey_usages(const StoredTrace& trace) {
  std::map<UsageKey, Usage> usages;
  for_each_work(trace, usages, [](Usage& usage, const Busy& busy) {
    if (usage.place.empty()) usage = {Row(2), busy.time};
    usage.span = hull(usage.span, busy.time);
    if (busy.time.end == usage.span.end) usage.context = busy.context;
  });
  const Events overhead = trace[Kind::overhead].load(overhead_columns);
  for (int64_t position = 0; auto& [key, usage] : usages) {
    usage.position = position++;
    usage.place = {observed(trace.processes[key.first].pid), observed(key.second)};
    add_excuses(trace, overhead, key.first, usage);
  }
  return usages;
}

// Makes a sweep for each usage, and gives it all busy times in order of start, excuses included.
template <class MakeSweep>
void sweep_usages(const Input& input, MakeSweep make_sweep) {
  struct State {
    const Usage* usage = nullptr;
    size_t next_excuse = 0;
    std::optional<std::invoke_result_t<MakeSweep, const TraceInfo&, const Usage&>> sweep = {};

    void add_excuses_before(int64_t time) {
      const std::vector<Interval>& excuses = usage->excuses;
      for (; next_excuse < excuses.size() && excuses[next_excuse].start < time; ++next_excuse)
        sweep->add({excuses[next_excuse], usage->context});
    }
  };
  input.scan_ranks(work_needs().add(Kind::overhead, overhead_columns),
                   [&](const StoredTrace& trace) {
                     return [&, usages = survey_usages(trace)] {
                       std::map<UsageKey, State> states;
                       for (const auto& [key, usage] : usages)
                         states.try_emplace(key, State{&usage, 0, make_sweep(trace, usage)});
                       for_each_work(trace, states, [](State& state, const Busy& busy) {
                         state.add_excuses_before(busy.time.start);
                         state.sweep->add(busy);
                       });
                       for (auto& [key, state] : states) {
                         state.add_excuses_before(all_time.end);
                         state.sweep->finish();
                       }
                     };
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

struct GapSweep {
  void add(const Busy& next) {
    if (!last) last = next;
    const Interval gap{last->time.end, next.time.start};
    if (gap.length() > least) {
      top.add(trace, {-static_cast<double>(gap.length()), gap.start, usage.position},
              [&] { return row_of({}, gap, usage, last->context); });
    }
    if (next.time.end >= last->time.end) last = next;
  }

  void finish() {}

  TopRows& top;
  const TraceInfo& trace;
  const Usage& usage;
  int64_t least;
  std::optional<Busy> last = {};
};

Document make_gaps(const Input& input) {
  TopRows top(input);
  sweep_usages(input, [&](const TraceInfo& trace, const Usage& usage) {
    return GapSweep{top, trace, usage, input.arguments.at("gap") * millisecond};
  });
  return finish(top, {});
}

// Sums the work in each chunk of the span. As in nsys, work that overlaps counts more than once.
class LowUseSweep {
 public:
  LowUseSweep(const Input& input, TopRows& top, const TraceInfo& trace, const Usage& usage)
      : top_(top),
        trace_(trace),
        usage_(usage),
        threshold_(static_cast<double>(input.arguments.at("threshold"))) {
    const int64_t chunks = input.arguments.at("chunks");
    size_ = std::max<int64_t>((usage.span.length() + chunks - 1) / chunks, 1);
    work_.resize((usage.span.length() + size_ - 1) / size_);
  }

  void add(const Busy& busy) {
    const int64_t origin = usage_.span.start;
    while (origin + (first_chunk_ + 1) * size_ <= busy.time.start) ++first_chunk_;
    for (int64_t chunk = first_chunk_; chunk < std::ssize(work_); ++chunk) {
      const int64_t start = origin + chunk * size_;
      if (start >= busy.time.end) break;
      work_[chunk] += static_cast<double>(overlap_length(busy.time, {start, start + size_}));
    }
  }

  void finish() {
    Interval low{usage_.span.start,
                 usage_.span.start};  // the latest run of chunks under the threshold
    double work_in_low = 0;
    for (const double work : work_) {
      const Interval chunk{low.end, std::min(low.end + size_, usage_.span.end)};
      if (work / static_cast<double>(chunk.length()) * 100 < threshold_) {
        work_in_low += work;
      } else {
        list(low, std::exchange(work_in_low, 0));
        low.start = chunk.end;
      }
      low.end = chunk.end;
    }
    list(low, work_in_low);
  }

 private:
  void list(Interval low, double work) {
    if (low.length() == 0) return;
    const double use = std::round(1000 * work / static_cast<double>(low.length())) / 10;
    top_.add(trace_, {use, low.length(), usage_.position},
             [&] { return row_of({use}, low, usage_, usage_.context); });
  }

  TopRows& top_;
  const TraceInfo& trace_;
  const Usage& usage_;
  double threshold_;
  int64_t size_ = 1;         // of a chunk
  int64_t first_chunk_ = 0;  // that later work can lie in
  std::vector<double> work_;
};

Document make_low_use(const Input& input) {
  TopRows top(input);
  sweep_usages(input, [&](const TraceInfo& trace, const Usage& usage) {
    return LowUseSweep(input, top, trace, usage);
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
