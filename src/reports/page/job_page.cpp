#include "reports/page/job_page.h"

#include "base/error.h"
#include "base/units.h"
#include "engine/clock_alignment.h"
#include "reports/overview.h"
#include "reports/page/counter_pictures.h"
#include "reports/page/finding_links.h"
#include "reports/page/flame_pictures.h"
#include "reports/page/memory_pictures.h"
#include "reports/page/rank_grid_picture.h"
#include "reports/page/roofline_picture.h"
#include "reports/page/step_picture.h"
#include "reports/page/timeline_lanes.h"
#include "reports/rank_times.h"

namespace accelkit {
namespace {

constexpr size_t most_jobs = 8;
constexpr size_t most_rows = 2'000;
constexpr size_t most_cards = 12;
constexpr size_t most_spans = 200'000;  // about 5 MB

// The overview begins with the sentences on a hang or a death, which move to the alert.
void add_alert(const Incident& incident, std::vector<std::string>& lead, Page& page) {
  const auto end = lead.begin() + std::min(std::ssize(lead), std::ssize(incident.sentences));
  page.emplace_back(
      Alert{incident.sort == Incident::Sort::hang ? "The job hung" : "The job did not end well",
            {lead.begin(), end}});
  lead.erase(lead.begin(), end);
}

void add_findings(const Findings& findings, const FindingLinks& links, Page& page) {
  if (findings.list.empty()) return;
  page.emplace_back(SectionTitle{"What to fix"});
  for (const RankedFinding& finding : findings.list) {
    page.emplace_back(Card{fmt::format("{} ({})", finding.rule->title, finding.rule->name),
                           finding.cost_text(), finding.where, finding.evidence, finding.advice,
                           finding.gain_text, links.names_in(finding),
                           links.bookmark_for(finding)});
  }
  if (findings.left_out > 0)
    page.emplace_back(Caption{fmt::format(
        "These are the first {}; `accelkit report -r findings` lists all.", most_cards)});
  if (!findings.on_gains.empty()) page.emplace_back(Caption{findings.on_gains});
  if (!findings.steady_state.empty()) page.emplace_back(Caption{findings.steady_state});
}

// `judged` is the sentence on the steady state that the page already has.
void add_ranks(const Input& input, std::span<const RankTimes> ranks, const std::string& judged,
               RankGridPicture grid, Page& page) {
  Bars chart{
      {{"Compute", Tone::compute},
       {"Communication, with no compute beside it", Tone::communication},
       {"Copies and fills, with neither", Tone::transfer},
       // With no device, the rest of a rank's time was not observed, and may not have been idle.
       {ranks[0].has_devices ? "Idle" : "The rest", Tone::neutral}}};
  for (const RankTimes& rank : ranks) {
    const Activity& time = rank.activity;
    if (time.length() == 0) continue;
    chart.bars.push_back({fmt::format("Rank {}", rank.rank),
                          {time.compute, time.exposed_communication, time.memory, time.idle()},
                          time_text(time.length())});
  }
  if (chart.bars.empty()) return;
  auto [lead, tables] = ranks_table(input, ranks);
  std::erase(lead, judged);  // Ranks that are compared may have another.
  page.insert(page.end(), {SectionTitle{"Ranks"}, Document{std::move(lead)}});
  std::move(grid).finish(page);
  page.emplace_back(chart);
  Table& table = tables[0];
  table.name = rank_breakdown.name;
  table.title = rank_breakdown.title;
  table.is_compact = true;
  table.columns.back() = {"Imbalance (%)"};  // It has a sign, which a share's bar has not.
  page.emplace_back(Document{{}, std::move(tables)});
}

bool has_rows(const Table& table) {
  bool found = false;
  table.rows([&](const Row&) { found = true; });
  return found;
}

void add_timeline(TimelineLanes timeline, const ClockAlignment& alignment, Page& page) {
  const size_t parts_before = page.size();
  std::move(timeline).finish(page);
  if (page.size() == parts_before) return;
  for (const std::string& text : {alignment.describe_aligned(), alignment.describe_unaligned()}) {
    if (!text.empty()) page.emplace_back(Caption{text});
  }
}

// All of the page is on the timeline's clock, so a time in a sentence or a filter is found there.
Page page_of(Input input, size_t spans) {
  const ClockAlignment alignment(input.job, input.options);
  input.job = alignment.job();
  TimelineLanes timeline(input, spans);
  FlamePictures flames(input.naming.is_default());
  StepPicture step_times;
  RooflinePicture roofline;
  RankGridPicture rank_grid(input.job.ranks.size());
  CounterPictures counters(input.show_rank);
  MemoryPictures memory(input);
  std::vector<RankTimes> ranks;
  Needs of_memory;
  MemoryPictures::add_needs(of_memory);
  FurtherPass pass{of_memory};
  timeline.add_needs(pass.needs);
  CounterPictures::add_needs(pass.needs);
  pass.scan = [&](const StoredTrace& trace, const Timeline* judged) {
    std::vector<Input::Merge> merges{[&] { memory.add(trace.load(of_memory)); }};
    if (judged != nullptr) {
      merges.emplace_back(
          [&, times = measure_rank(input, trace, *judged)] { ranks.push_back(times); });
      merges.push_back(timeline.scan(trace, *judged));
      merges.push_back(flames.scan(trace, *judged));
      merges.push_back(step_times.scan(trace, *judged));
      merges.push_back(roofline.scan(trace, *judged));
      merges.push_back(rank_grid.scan(trace, *judged));
      merges.push_back(counters.scan(trace));
    }
    return [merges = std::move(merges)] {
      for (const Input::Merge& merge : merges) merge();
    };
  };
  const OverviewSize size{most_rows,
                          most_rows,
                          most_rows,
                          most_rows,
                          most_cards,
                          most_cards,
                          input.naming.is_default()};
  auto [totals, steps, document, findings, incident] = make_overview(input, size, pass);

  Page pictures;
  flames.finish(pictures);
  step_times.finish(pictures);
  add_timeline(std::move(timeline), alignment, pictures);
  if (!*input.is_instrumented)
    add_ranks(input, ranks, findings.steady_state, std::move(rank_grid), pictures);
  roofline.finish(pictures);
  memory.finish(pictures);
  counters.finish(pictures);

  Page page;
  if (incident) add_alert(*incident, document.lead, page);
  if (findings.list.empty() && !findings.steady_state.empty())
    append(document.lead, {findings.steady_state, findings.all_clear});
  page.emplace_back(Document{std::move(document.lead)});
  add_findings(findings, FindingLinks(pictures), page);
  std::ranges::move(pictures, std::back_inserter(page));
  if (std::ranges::any_of(document.tables, has_rows))
    page.insert(page.end(), {SectionTitle{"Tables"}, Document{{}, std::move(document.tables)}});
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
    std::ranges::move(page_of(input, most_spans / jobs.size()), std::back_inserter(whole));
  }
  return whole;
}

}  // namespace accelkit
