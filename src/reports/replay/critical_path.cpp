#include "replay/critical_path.h"

#include <fmt/core.h>
#include <cmath>

#include "analysis/operator_names.h"
#include "analysis/roofline/short_names.h"
#include "base/lists.h"
#include "base/statistics.h"
#include "base/text.h"
#include "reports/findings/cost_index.h"
#include "reports/findings/host_lines.h"
#include "reports/phases.h"
#include "reports/replay/wording.h"
#include "reports/report.h"
#include "reports/source/pass_times.h"

namespace accelkit {
namespace {

using Sort = replay::PathPiece::Sort;

constexpr std::array<std::string_view, 10> sort_names{
    "kernel", "copy",       "fill",    "graph",           "communication",
    "host",   "DataLoader", "latency", "unrecorded work", "unexplained"};

// One rank's part of the path.
struct RankPath {
  StoredTrace trace;
  std::vector<replay::LaneId> lanes;  // by thread
  std::map<std::tuple<Sort, NameId, StackId>, double> times = {};
  std::map<replay::LaneId, OccasionSample> host = {};
  OccasionSample batches = {};

  void add(const replay::PathPiece& piece) {
    const auto time = static_cast<double>(piece.time.length());
    if (piece.sort == Sort::host) return host[piece.thread].add(piece.time, time);
    if (piece.sort == Sort::batch) return batches.add(piece.time, time);
    times[{piece.sort, piece.sort == Sort::latency ? 0 : piece.name, piece.stack}] += time;
  }
};

// Divides the occasions' time among the outermost operators and calls. Name 0 gets the rest.
std::map<NameId, double> names_during(const StoredTrace& trace, const std::vector<bool>& threads,
                                      std::span<const Occasion> occasions) {
  constexpr std::array kinds{Kind::range, Kind::call, Kind::communication};
  NameCache<bool> is_work(trace.names, [](const std::string& range) {
    return (does_operator_work("PyTorch", range) && !range.starts_with("autograd::engine")) ||
           fetches_a_batch(range);
  });
  const CostIndex index(occasions);
  std::map<NameId, double> times{{0, total_of(occasions)}};
  RunningUnion covered;
  const Needs needs = Needs().add(kinds, {Value::start, Value::duration, Ref::name, Ref::thread});
  for_each_slice(trace, needs, [&](const Slice& slice) {
    for_each_by_start(slice, kinds, [&](Kind kind, RowIndex row) {
      const NameId name = slice[kind][Ref::name][row];
      if (!threads[slice[kind][Ref::thread][row]] || (kind == Kind::range && !is_work(name)))
        return;
      const Interval part = covered.add(slice[kind].time(row));
      if (const double time = part.length() > 0 ? index.cost_in(part) : 0; time > 0) {
        times[name] += time;
        times[0] -= time;
      }
    });
  });
  return times;
}

// The path's time, summed in three ways. The keys are the rows' first cells.
class PathTotals {
 public:
  void add(const RankPath& rank) {
    const StoredTrace& trace = rank.trace;
    for (const auto& [key, time] : rank.times) {
      const auto [sort, name, stack] = key;
      add_name(trace, sort, name, time);
      add_lines(trace, {{stack, time}}, time);
    }
    for (const auto& [lane, sample] : rank.host) {
      std::vector<bool> threads;
      for (const replay::LaneId own : rank.lanes) threads.push_back(own == lane);
      const std::span<const Occasion> occasions = sample.occasions();
      for (const auto& [name, time] : names_during(trace, threads, occasions))
        add_name(trace, Sort::host, name, time);
      add_lines(trace,
                trace.stacks.size() > 1 ? lines_during(trace, threads, occasions) : StackCosts(),
                total_of(occasions));
    }
    if (const double time = total_of(rank.batches.occasions()); time > 0) {
      add_name(trace, Sort::batch, 0, time);
      add_lines(trace, loader_lines(trace, rank.batches.occasions(), std::llround(time)), time);
    }
  }

  std::map<Row, double> by_name;
  std::map<Row, double> by_line;
  std::map<Row, double> by_rank;
  std::map<Row, double> by_sort;

 private:
  void add_name(const TraceInfo& trace, Sort sort, NameId name, double time) {
    const std::string kind(sort_names.at(static_cast<size_t>(sort)));
    const std::string& text = trace.names[name];
    const bool is_kernel =
        sort == Sort::kernel || sort == Sort::communication || sort == Sort::unexplained;
    const bool is_plain_code = sort == Sort::host && name == 0;
    by_name[{kind, is_plain_code ? "(outside calls and operators)"
                                 : text_cell(is_kernel ? short_kernel_name(text) : text)}] += time;
    by_rank[{trace.rank}] += time;
    by_sort[{kind}] += time;
  }

  void add_lines(const TraceInfo& trace, const StackCosts& costs, double whole) {
    for (const auto& [stack, time] : costs) {
      by_line[line_cells(trace.stacks, stack)] += time;
      whole -= time;
    }
    by_line[line_cells(trace.stacks, 0)] += whole;
  }
};

std::vector<std::pair<Row, double>> longest_first(const std::map<Row, double>& times) {
  std::vector<std::pair<Row, double>> rows(times.begin(), times.end());
  std::erase_if(rows, [](const auto& row) { return row.second < 1; });
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return std::llround(row.second); });
  return rows;
}

void add_table(const std::string& name, const std::string& title, std::vector<Heading> columns,
               const std::map<Row, double>& times, const replay::Mark& mark, Document& document) {
  std::vector<Row> rows;
  for (auto& [row, time] : longest_first(times)) {
    append(row,
           {static_cast<int64_t>(std::llround(time)),
            mark.steps > 0
                ? Cell(static_cast<int64_t>(std::llround(time / static_cast<double>(mark.steps))))
                : Cell(),
            percent(time, static_cast<double>(mark.finish_time))});
    rows.push_back(std::move(row));
  }
  append(columns,
         {{"Time", Unit::duration}, {"Per Step", Unit::duration}, {"Share", Unit::percent}});
  document.tables.push_back({.columns = std::move(columns),
                             .rows = stored_rows(std::move(rows)),
                             .name = name,
                             .title = title});
}

std::string headline(const replay::Outline& rank, const PathTotals& totals) {
  const int64_t steps = std::max<int64_t>(rank.steps, 1);
  double whole = 0;
  for (const auto& [sort, time] : totals.by_sort) whole += time;
  std::vector<std::string> parts;
  for (const auto& [sort, time] : longest_first(totals.by_sort)) {
    if (percent(time, whole) >= 0.5)
      parts.push_back(
          fmt::format("{} {:.0f}%", std::get<std::string>(sort[0]), percent(time, whole)));
  }
  return fmt::format("{} takes {}. Its critical path: {}.",
                     rank.steps > 0 ? "A " + rank.step_noun : "The steady state",
                     time_text(rank.steady_time / steps), join(parts, ", "));
}

Document make(const Input& input) {
  Needs needs;
  replay::Graph::add_needs(needs);
  add_host_line_needs(needs);
  needs.add(device_work, {Ref::stack});
  std::vector<replay::LinkedRank> ranks;
  std::vector<RankPath> paths;
  input.scan_ranks(needs, [&](StoredTrace& trace) -> Input::Merge {
    if (trace.is_instrumented) return [] {};
    const SteadyState steady = steady_state_of(input.options, trace, survey_devices(trace));
    const replay::Graph graph(trace, steady, limits_within_budget(input.job));
    return [&, rank = replay::LinkedRank(graph), part = graph.trace()]() mutable {
      paths.push_back({std::move(part), rank.lanes});
      ranks.push_back(std::move(rank));
    };
  });
  if (*input.is_instrumented) input.warn_of_instrumentation();
  const replay::CriticalPath whole(std::move(ranks), input.job.shares_clock);
  const replay::JobReplay& job = whole.job();
  Document document;
  PathTotals totals;
  if (!job.empty()) {
    whole.walk([&](uint32_t rank, const replay::PathPiece& piece) { paths[rank].add(piece); });
    for (const RankPath& path : paths) totals.add(path);
    document.lead = {headline(job.slowest(), totals)};
    append(document.lead, trust_in(job));
  }
  const replay::Mark mark = job.empty() ? replay::Mark() : job.slowest().marks[job.mark()];
  add_table("names", "The critical path, by kernel and call",
            {{"Kind", Unit::text}, {"Name", Unit::text}}, totals.by_name, mark, document);
  add_table("lines", "The critical path, by line", line_columns(), totals.by_line, mark, document);
  add_table("ranks", "The critical path, by rank", {{"Rank"}}, totals.by_rank, mark, document);
  return document;
}

}  // namespace

const Report critical_path{.name = "critical_path",
                           .short_name = "critical_path",
                           .title = "What a step's time is made of, by kernel, line and rank",
                           .make = make};

}  // namespace accelkit
