#include "reports/overview.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/statistics.h"
#include "base/units.h"
#include "reports/findings/rule_runner.h"
#include "reports/compact_table.h"
#include "reports/memory/digest.h"
#include "reports/report.h"
#include "reports/top_list.h"
#include "analysis/activity.h"
#include "analysis/memory_history.h"

namespace accelkit {
namespace {

struct DeviceUse {
  int64_t rank = 0;
  std::string label;
  int64_t busy = 0;
  double busy_share = 0;
  int64_t peak_memory = no_value;
};

// The run's time from the devices' side, summed over the ranks.
struct Phases {
  double run = 0;
  double before = 0;
  double compute = 0;
  double communication = 0;
  double memory = 0;
  double gaps = 0;
  double after = 0;

  [[nodiscard]] double busy() const { return compute + communication + memory; }
};

// The recording, stretched to hold the device's work, since a filter does not clip it.
Interval extent_of(const Trace& trace, const RankActivity& activity) {
  std::optional<Interval> extent = trace.recording;
  const auto include = [&](Interval part) { extent = hull(extent.value_or(part), part); };
  if (!activity.devices.empty()) include(activity.any_device.span);
  for (const Kind kind : {Kind::call, Kind::communication, Kind::range}) {
    for (RowIndex row = 0; !trace.recording && row < trace[kind].size(); ++row) {
      include({trace[kind].start(row), trace[kind].end(row)});
    }
  }
  if (extent && trace.program_start != no_value && !trace.recording)
    extent->start = std::min(extent->start, std::max(trace.program_start, trace.chosen.start));
  return extent.value_or(Interval{});
}

std::string device_label(const Trace& trace, int64_t physical) {
  if (physical == no_value) return "(memory of no single device)";
  const auto device = std::ranges::find(trace.devices, physical, &Device::physical);
  return fmt::format("{}: {}", physical, trace.names[device->name]);
}

class Overview {
 public:
  explicit Overview(const OverviewPlan& plan) : plan_(plan) {}

  static Needs needs() {
    Needs needs;
    Activity::add_needs(needs);
    needs.add(device_work, {Ref::name}).add(transfer_kinds, {Value::bytes});
    needs.add(std::array{Kind::call, Kind::communication, Kind::range},
              {Value::start, Value::duration, Ref::name});
    needs.add(std::array{Kind::call, Kind::communication}, {Value::merged_calls});
    needs.add(Kind::range, {Ref::domain});
    return needs.add(Kind::allocation, {Value::start, Value::duration, Value::bytes, Ref::device});
  }

  void add(const Trace& trace) {
    ++ranks_;
    if (program_.empty() && !trace.is_excerpt) program_ = trace.program;
    is_partial_ |= trace.is_partial || !trace.pauses.empty();
    for (const Kind kind : {Kind::kernel, Kind::graph}) kernels_.add(trace, kind);
    for (const Kind kind : transfer_kinds) transfers_.add(trace, kind);
    calls_.add(trace, Kind::call);
    calls_.add(trace, Kind::communication);
    ranges_.add(trace, Kind::range);

    const RankActivity activity = measure_activity(trace);
    add_devices(trace, add_phases(trace, activity), activity);
  }

  Document finish(bool is_filtered, bool show_rank) {
    std::vector<std::string> lead{ranks_ > 0 ? headline(is_filtered)
                                             : "Kernels ran instrumented, so no times are shown."};
    if (ranks_ > 1) lead.emplace_back("Times are the average rank's; counts and sizes are totals.");
    return {lead,
            {phase_table(), device_table(show_rank),
             time_table("kernels", "Top kernels", "Launches", kernels_.top(plan_.kernel_rows),
                        static_cast<double>(kernels_.total_elapsed())),
             transfer_table(),
             time_table("calls", "Top API calls, on the host", "Calls",
                        calls_.top(plan_.other_rows), static_cast<double>(calls_.total_elapsed())),
             range_table()}};
  }

 private:
  // Returns the recorded time.
  int64_t add_phases(const Trace& trace, const RankActivity& activity) {
    const auto add = [](double& sum, int64_t time) { sum += static_cast<double>(time); };
    const Interval run = extent_of(trace, activity);
    const Activity& work = activity.any_device;
    const Interval span = activity.devices.empty() ? Interval{run.end, run.end} : work.span;
    const int64_t before = recorded_length(trace, {run.start, span.start});
    const int64_t after = recorded_length(trace, {span.end, run.end});
    has_device_work_ |= !activity.devices.empty();
    add(phases_.before, before);
    add(phases_.compute, work.compute);
    add(phases_.communication, work.exposed_communication);
    add(phases_.memory, work.memory);
    add(phases_.gaps, work.idle());
    add(phases_.after, after);
    add(phases_.run, before + work.length() + after);
    return before + work.length() + after;
  }

  void add_devices(const Trace& trace, int64_t run_time, const RankActivity& activity) {
    std::map<int64_t, DeviceUse> uses;
    for (const auto& [device, work] : activity.devices) uses[device].busy = work.busy();
    for (const auto& [device, bytes] : peak_memory(trace)) uses[device].peak_memory = bytes;
    for (auto& [device, use] : uses) {
      use.rank = trace.rank;
      use.label = device_label(trace, device);
      use.busy_share = percent(static_cast<double>(use.busy), static_cast<double>(run_time));
      devices_.push_back(use);
    }
  }

  [[nodiscard]] std::string headline(bool is_filtered) const {
    std::string subject = program_.empty() ? "The recording lasted" : program_ + " ran for";
    if (is_partial_) subject = "Only part of the run was recorded:";
    if (is_filtered) subject = "The chosen part lasted";
    const std::string run = fmt::format("{} {}{}", subject, readable_time(phases_.run / ranks_),
                                        ranks_ > 1 ? fmt::format(" on {} ranks", ranks_) : "");
    if (!has_device_work_) return run + ". No kernel, copy or fill was recorded.";
    return fmt::format("{}. {} was busy for {} of that ({:.1f}%).", run,
                       devices_.size() > 1 ? "A device" : "The device",
                       readable_time(phases_.busy() / ranks_),
                       percent(phases_.busy(), phases_.run));
  }

  [[nodiscard]] Table phase_table() const {
    std::vector<Row> rows;
    for (const auto& [label, time] :
         {std::pair{"Before the first device work", phases_.before},
          {"Kernels", phases_.compute},
          {"Communication, with no kernel beside it", phases_.communication},
          {"Copies and fills, with no kernel beside them", phases_.memory},
          {"Idle between device work", phases_.gaps},
          {"After the last device work", phases_.after}}) {
      if (!has_device_work_ || time == 0) continue;
      rows.push_back({label, int64_t{std::llround(time / ranks_)}, percent(time, phases_.run)});
    }
    return compact_table(
        "time",
        {{"Where the time went", Unit::text}, {"Time", Unit::duration}, {"Share", Unit::percent}},
        rows);
  }

  Table device_table(bool show_rank) {
    const auto half = static_cast<ptrdiff_t>(plan_.device_rows / 2);
    const bool has_more = devices_.size() > plan_.device_rows;
    if (has_more) {  // the extremes show an imbalance
      std::ranges::stable_sort(devices_, std::greater(), &DeviceUse::busy);
      devices_.erase(devices_.begin() + half, devices_.end() - half);
    }
    std::vector<Row> rows;
    for (const DeviceUse& use : devices_) {
      rows.push_back({show_rank ? fmt::format("rank {}, {}", use.rank, use.label) : use.label,
                      observed(use.peak_memory), use.busy, use.busy_share});
    }
    if (has_more) {
      rows.insert(rows.begin() + half, {"(others: see -r breakdown)", {}, {}, {}});
    }
    return compact_table("devices",
                  {{"Device", Unit::text},
                   {"Peak memory", Unit::bytes},
                   {"Busy", Unit::duration},
                   {"Share", Unit::percent}},
                  rows);
  }

  // Times are those of the average rank, so that they can be set against the run's.
  [[nodiscard]] int64_t per_rank(int64_t time) const { return time / std::max(ranks_, 1); }

  [[nodiscard]] Row time_row(const TopList::Entry& entry, double whole) const {
    return {entry.name, entry.count,
            static_cast<double>(entry.time) / static_cast<double>(entry.count),
            per_rank(entry.elapsed), percent(static_cast<double>(entry.elapsed), whole)};
  }

  [[nodiscard]] Table time_table(std::string name, std::string title, std::string count_title,
                                 const std::vector<TopList::Entry>& entries, double whole) const {
    std::vector<Row> rows;
    rows.reserve(entries.size());
    for (const TopList::Entry& entry : entries) rows.push_back(time_row(entry, whole));
    return compact_table(std::move(name),
                  {{std::move(title), Unit::text},
                   {std::move(count_title)},
                   {"Average", Unit::duration},
                   {"Time", Unit::duration},
                   {"Share", Unit::percent}},
                  rows);
  }

  // Ranges nest, so their sum means nothing: a share is of the run, and the rest get no row.
  [[nodiscard]] Table range_table() const {
    std::vector<TopList::Entry> entries = ranges_.top(plan_.other_rows + 1);
    entries.resize(std::min(entries.size(), plan_.other_rows));
    return time_table("ranges", "Top ranges, on the host", "Count", entries, phases_.run);
  }

  [[nodiscard]] Table transfer_table() const {
    std::vector<Row> rows;
    for (const auto& [name, count, time, elapsed, bytes] : transfers_.top(plan_.other_rows)) {
      Cell rate;
      if (bytes != no_value && time > 0)
        rate = static_cast<double>(bytes) * 1e9 / static_cast<double>(time);
      rows.push_back(
          {name, count, observed(bytes), rate, per_rank(time),
           percent(static_cast<double>(time), static_cast<double>(transfers_.total_elapsed()))});
    }
    return compact_table("transfers",
                  {{"Top transfers", Unit::text},
                   {"Count"},
                   {"Size", Unit::bytes},
                   {"Rate", Unit::throughput},
                   {"Time", Unit::duration},
                   {"Share", Unit::percent}},
                  rows);
  }

  const OverviewPlan& plan_;
  int ranks_ = 0;
  std::string program_;
  bool has_device_work_ = false;
  bool is_partial_ = false;
  Phases phases_;
  std::vector<DeviceUse> devices_;
  TopList kernels_;
  TopList transfers_;
  TopList calls_;
  TopList ranges_;
};

}  // namespace

Digest make_overview(const Input& input, const OverviewPlan& plan) {
  Overview overview(plan);
  RuleRunner rules(input);
  MemoryDigest memory(input, plan.access_rows);
  Needs needs = Overview::needs().add(RuleRunner::needs()).add(plan.more_needs);
  MemoryDigest::add_needs(needs);
  input.for_each_rank(needs, [&](const Trace& trace) {
    memory.add(trace);
    plan.visit(trace);
    parallel_for(2, [&](size_t task, size_t /*worker*/) {
      if (task == 0) rules.add(trace);
      if (task == 1 && !trace.is_instrumented) overview.add(trace);
    });
  });
  Document document = overview.finish(input.options.filter.is_set(), input.show_rank);
  memory.finish(document);
  Table findings = rules.finish(plan.finding_rows);
  findings.name = "findings";
  findings.title = "What to fix";
  findings.is_compact = true;
  if (!findings.as_text.empty() && !rules.window().empty())
    findings.as_text.push_back("  " + rules.window());
  if (findings.as_text.empty() && !rules.window().empty())
    document.lead.insert(document.lead.end(), {rules.window(), rules.all_clear()});
  document.tables.push_back(std::move(findings));
  return {std::move(document), rules.window()};
}

const Report overview{.name = "overview",
                      .short_name = "overview",
                      .title = "Where the time went, on one screen",
                      .names_kernels = true,
                      .make = [](const Input& input) { return make_overview(input, {}).document; }};

}  // namespace accelkit
