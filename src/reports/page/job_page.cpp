#include "reports/page/job_page.h"

#include "base/error.h"
#include "base/units.h"
#include "reports/overview.h"
#include "reports/page/memory_pictures.h"
#include "reports/page/timeline_lanes.h"

namespace accelkit {
namespace {

constexpr size_t most_jobs = 8;
constexpr size_t most_rows = 2'000;
constexpr size_t most_cards = 12;
constexpr size_t most_spans = 200'000;  // about 4 MB

// A table's rows, with their cells found by the columns' titles.
class Cells {
 public:
  explicit Cells(const Table& table) : columns_(table.columns) {
    table.rows([&](const Row& row) { rows_.push_back(row); });
  }

  [[nodiscard]] size_t size() const { return rows_.size(); }

  [[nodiscard]] const Cell& at(size_t row, std::string_view title) const {
    return rows_[row].at(std::ranges::find(columns_, title, &Heading::title) - columns_.begin());
  }

  // Zero or nothing for an empty cell.
  template <class Value>
  [[nodiscard]] Value get(size_t row, std::string_view title) const {
    const Cell& cell = at(row, title);
    return std::holds_alternative<Value>(cell) ? std::get<Value>(cell) : Value{};
  }

 private:
  std::vector<Heading> columns_;
  std::vector<Row> rows_;
};

void add_findings(const Table& table, Page& page) {
  const Cells findings(table);
  for (size_t i = 0; i < std::min(findings.size(), most_cards); ++i) {
    const auto text = [&](std::string_view title) { return findings.get<std::string>(i, title); };
    const auto cost = static_cast<double>(findings.get<int64_t>(i, "Cost"));
    page.emplace_back(Card{text("Rule"),
                           text("Unit") == "B" ? readable_bytes(cost)
                                               : fmt::format("{} ({:.0f}%)", readable_time(cost),
                                                             findings.get<double>(i, "Share")),
                           text("Where"), text("Evidence"), text("Advice")});
  }
  if (findings.size() > most_cards)
    page.emplace_back(Caption{fmt::format(
        "These are the {} costliest; `accelkit report -r findings` lists all.", most_cards)});
}

void add_ranks(Document ranks, Page& page) {
  const Cells cells(ranks.tables[0]);
  Bars chart{{{"Compute", Tone::compute},
              {"Exposed Comm", Tone::communication},
              {"Memory", Tone::transfer},
              {"Idle", Tone::neutral}}};
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto time = cells.get<int64_t>(i, "Time");
    if (time == 0) continue;
    Bars::Bar bar{fmt::format("Rank {}", cells.get<int64_t>(i, "Rank")),
                  {},
                  readable_time(static_cast<double>(time))};
    for (const Bars::Series& series : chart.series)
      bar.times.push_back(cells.get<int64_t>(i, series.name));
    // With no device, the rest of a rank's time was not observed, and may not have been idle.
    bar.times.back() = time - bar.times[0] - bar.times[1] - bar.times[2];
    chart.bars.push_back(std::move(bar));
  }
  if (chart.bars.empty()) return;
  const bool has_devices = cells.at(0, "Idle") != Cell();
  chart.series = {{"Compute", Tone::compute},
                  {"Communication, with no compute beside it", Tone::communication},
                  {"Copies and fills, with neither", Tone::transfer},
                  {has_devices ? "Idle" : "The rest", Tone::neutral}};
  page.insert(page.end(), {SectionTitle{"Ranks"}, Document{std::move(ranks.lead)}, chart});
  ranks.tables[0].is_compact = true;
  ranks.tables[0].columns.back() = {"Imbalance (%)"};  // it has a sign, which a share's bar has not
  page.emplace_back(Document{{}, std::move(ranks.tables)});
}

Page page_of(const Input& input, const ReportChoice& choice, size_t spans) {
  TimelineLanes timeline(input.job.ranks.size(), spans);
  MemoryPictures memory(input);
  OverviewPlan plan{most_rows, most_rows, most_rows, most_rows, most_cards + 1};
  TimelineLanes::add_needs(plan.more_needs);
  MemoryPictures::add_needs(plan.more_needs);
  plan.visit = [&](const Trace& trace) {
    timeline.add(trace);
    memory.add(trace);
  };
  auto [digest, steady_state] = make_overview(input, plan);
  const Table findings = std::move(digest.tables.back());
  digest.tables.pop_back();

  Page page{Document{std::move(digest.lead)}};
  if (!findings.as_text.empty()) page.emplace_back(SectionTitle{"What to fix"});
  add_findings(findings, page);
  if (!findings.as_text.empty() && !steady_state.empty()) page.emplace_back(Caption{steady_state});
  if (!*input.is_instrumented) {
    ReportChoice ranks = choice;
    ranks.report = &rank_breakdown;
    Document breakdown = make_report(ranks, {input.job}, input.options, input.warnings);
    std::erase(breakdown.lead, steady_state);  // ranks that are compared may have another
    add_ranks(std::move(breakdown), page);
  }
  std::move(timeline).finish(page);
  memory.finish(page);
  if (std::ranges::any_of(digest.tables,
                          [](const Table& table) { return Cells(table).size() > 0; }))
    page.insert(page.end(), {SectionTitle{"Tables"}, Document{{}, std::move(digest.tables)}});
  return page;
}

}  // namespace

Page make_page(const ReportChoice& choice, const std::vector<Job>& jobs,
               const ReportOptions& options, const std::shared_ptr<Warnings>& warnings) {
  if (jobs.size() > most_jobs) {
    throw UsageError(
        "these are {} separate runs, and a page shows at most {}; name fewer, or choose tables "
        "with -r",
        jobs.size(), most_jobs);
  }
  const bool several = jobs.size() > 1;
  Page whole;
  for (const Job& job : jobs) {
    if (several) whole.emplace_back(SectionTitle{job.source, true});
    const Input input{job, options, choice.naming, {}, job.ranks.size() > 1, several, warnings};
    std::ranges::move(page_of(input, choice, most_spans / jobs.size()), std::back_inserter(whole));
  }
  return whole;
}

}  // namespace accelkit
