#include "reports/overview.h"

#include "base/build_id.h"
#include "base/serialization.h"
#include "base/statistics.h"
#include "reports/incidents/healthy_part.h"
#include "reports/incidents/out_of_memory.h"
#include "reports/memory/digest.h"
#include "reports/overhead_estimate.h"
#include "reports/report.h"

namespace accelkit {
namespace {

// The overview of one rank, ready to be merged.
struct RankOverview {
  TimeTotals totals;
  StepSummary steps;
  RankFindings findings;
  MemoryAccount memory;
  OverheadEstimate overhead;
  std::vector<std::string> warnings;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(totals, steps, findings, memory, overhead, warnings);
  }
};

Needs overview_needs() {
  Needs needs = RuleRunner::needs();
  TimeTotals::add_needs(needs);
  StepSummary::add_needs(needs);
  MemoryDigest::add_needs(needs);
  MemoryAccount::add_needs(needs);
  OverheadEstimate::add_needs(needs);
  return needs;
}

// Returns the rank's timeline, which is null if its times are instrumented.
std::unique_ptr<Timeline> scan_rank(const Input& input, const RuleRunner& rules, int64_t job_size,
                                    StoredTrace& trace, RankOverview& result) {
  std::unique_ptr<Timeline> timeline;
  const StoredTrace own_copy = trace;  // The rules add warnings to the other.
  parallel_for(2, [&](size_t task, size_t /*worker*/) {
    if (task == 0) {
      timeline = timeline_of(input.options, trace);
      result.findings = rules.scan(trace, timeline.get(), job_size);
      if (timeline) result.steps = StepSummary(trace, *timeline);
      if (timeline) result.overhead = OverheadEstimate(trace, timeline->steady.window);
      result.memory = MemoryAccount(trace, timeline.get());
    } else if (!own_copy.is_instrumented) {
      result.totals = TimeTotals(own_copy);
    }
  });
  if (timeline) result.totals.add_activity(trace, timeline->whole_run);
  return timeline;
}

// A stored result begins with what it depends on besides the rank's records. Any other build may
// have other rules.
std::string stored_prefix(int64_t job_size) {
  return to_bytes(std::pair(build_id(), job_size));
}

bool has_default_options(const Input& input) {
  const ReportOptions& options = input.options;
  return !options.filter.is_set() && options.communication_pattern.empty() &&
         options.step_range.empty() && options.device_limits.empty() && input.naming.is_default();
}

std::optional<RankOverview> stored_overview(const Job& job, size_t index) {
  const std::optional<StoredResult> stored = job.stored_result(index);
  const std::string prefix = stored_prefix(std::ssize(job.ranks));
  if (!stored || !stored->bytes.starts_with(prefix)) return std::nullopt;
  auto result = from_bytes<RankOverview>(stored->bytes.substr(prefix.size()));
  result.findings.shift_times(stored->time_offset);
  return result;
}

// The figures of the first sentence and of the steady state, for programs.
Table headline_table(const TimeTotals& totals, const StepSummary& steps, const Findings& findings) {
  std::vector<Row> rows;
  if (totals.ranks() > 0) {
    const int64_t busy = totals.busy_time();
    const bool is_busy = busy > 0;
    rows.push_back(
        {totals.ranks(), totals.run_time(), is_busy ? Cell(busy) : Cell(),
         is_busy ? Cell(percent(static_cast<double>(busy), static_cast<double>(totals.run_time())))
                 : Cell(),
         findings.steady_time, std::ssize(findings.list) + findings.left_out});
    append(rows[0], steps.headline_cells());
    rows[0].push_back(findings.joint_gain ? Cell(*findings.joint_gain) : Cell());
  }
  std::vector<Heading> columns{{"Ranks"},
                               {"Run", Unit::duration},
                               {"Busy", Unit::duration},
                               {"Busy", Unit::percent},
                               {"Steady State", Unit::duration},
                               {"Findings"}};
  append(columns, StepSummary::headline_columns());
  columns.push_back({"Joint Gain", Unit::duration});
  return {.columns = std::move(columns),
          .rows = stored_rows(std::move(rows)),
          .name = "headline",
          .is_only_for_json = true};
}

Document make(const Input& input) {
  auto [totals, steps, document, findings, incident] =
      make_overview(input, {.shortens_kernels = input.naming.is_default()});
  Table table = table_of(findings);
  table.name = "findings";
  table.title = "What to fix";
  table.is_compact = true;
  if (!findings.steady_state.empty()) {
    if (findings.list.empty()) {
      append(document.lead, {findings.steady_state, findings.all_clear});
    } else {
      table.as_text.push_back("  " + findings.steady_state);
    }
  }
  document.tables.push_back(std::move(table));
  document.tables.push_back(headline_table(totals, steps, findings));
  return std::move(document);
}

}  // namespace

Overview make_overview(const Input& whole, const OverviewSize& size, const FurtherPass& further) {
  const std::optional<Incident> incident = find_incident(whole.job);
  const Input input = healthy_part(whole, incident);
  TimeTotals totals;
  StepSummary steps;
  RuleRunner rules(input);
  MemoryDigest memory(input, size.access_rows);
  OverheadEstimate overhead;
  MemoryVerdict out_of_memory(incident);
  const auto merge = [&](RankOverview& rank) {
    out_of_memory.merge(std::move(rank.memory));
    overhead.merge(rank.overhead);
    totals.merge(rank.totals);
    steps.merge(rank.steps);
    rules.merge(std::move(rank.findings));
  };
  const auto scan = [&](StoredTrace& trace) -> Input::Merge {
    RankOverview result;
    const auto timeline = scan_rank(input, rules, std::ssize(input.job.ranks), trace, result);
    return [&, result = std::move(result),
            merge_more = further.scan ? further.scan(trace, timeline.get()) : nullptr]() mutable {
      if (trace.memory) memory.add(trace.load());
      merge(result);
      if (merge_more) merge_more();
    };
  };
  const auto use_stored = [&](size_t index, TraceInfo& trace) -> Input::Merge {
    std::optional<RankOverview> stored = stored_overview(input.job, index);
    if (!stored) return nullptr;
    trace.rank = stored->findings.rank;
    trace.warnings = stored->warnings;
    return [&, result = *std::move(stored)]() mutable { merge(result); };
  };
  const bool may_use_stored =
      input.job.stored_result && !further.scan && has_default_options(input);
  input.scan_ranks(overview_needs().add(further.needs), scan,
                   may_use_stored ? use_stored : Input::Shortcut());

  Document document{steps.lead(), steps.tables(size.line_rows)};
  Document whole_run = totals.document(size, input.options.filter.is_set(), input.show_rank);
  for (Table& table : whole_run.tables) {
    const bool is_replaced = table.name == "time"
                                 ? steps.has_steps()
                                 : table.name != "devices" && table.name != "kernels";
    table.is_off_screen = steps.explains_work() && is_replaced;
  }
  append(document.lead, whole_run.lead);
  append(document.lead, overhead.sentences());
  append(document.lead, out_of_memory.remark(input.show_rank));
  document.lead.insert(document.lead.begin(), out_of_memory.explanation().begin(),
                       out_of_memory.explanation().end());
  if (incident)
    document.lead.insert(document.lead.begin(), incident->sentences.begin(),
                         incident->sentences.end());
  append(document.tables, whole_run.tables);
  memory.finish(document);
  return {std::move(totals), std::move(steps), std::move(document), rules.finish(size.finding_rows),
          incident};
}

std::optional<std::string> overview_to_store(const Job& one_rank, int64_t job_size) {
  const Input input{one_rank};
  const RuleRunner rules(input);
  std::optional<std::string> bytes;
  input.scan_ranks(overview_needs(), [&](StoredTrace& trace) {
    // The warnings of a loss hold times of the job's, which the rank cannot know.
    if (!trace.memory && !trace.is_instrumented && !trace.has_losses && !trace.is_partial) {
      RankOverview result;
      scan_rank(input, rules, job_size, trace, result);
      result.warnings = trace.warnings;
      bytes = stored_prefix(job_size) + to_bytes(result);
    }
    return [] {};
  });
  return bytes;
}

const Report overview{.name = "overview",
                      .short_name = "overview",
                      .title = "Where the time went, on one screen",
                      .names_kernels = true,
                      .make = make};

}  // namespace accelkit
