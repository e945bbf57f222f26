#include "reports/diff/comparison.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"

namespace accelkit {
namespace {

constexpr double least_gated_share = 0.05;
constexpr size_t bars_of_a_sort = 8;
constexpr std::array sort_titles{"Totals",        "Kernels", "Transfers",
                                 "Communication", "Ranges",  "Work that ranges launched"};
constexpr std::array sort_labels{"total", "kernel", "transfer", "comm", "range", "range work"};

const Costs& costs_of(const RunCosts& run, bool per_step) {
  return per_step ? run.per_step : run.whole;
}

// Sets `mean`, and returns each run's time. A run without the subject spent no time in it.
std::vector<double> sample_of(const Subject& subject, const std::vector<RunCosts>& runs,
                              bool per_step, Cost& mean) {
  std::vector<double> times;
  for (const RunCosts& run : runs) {
    const Costs& costs = costs_of(run, per_step);
    const Cost cost = costs.contains(subject) ? costs.at(subject) : Cost{};
    times.push_back(cost.time);
    mean.time += cost.time / static_cast<double>(runs.size());
    mean.count += cost.count / static_cast<double>(runs.size());
  }
  return times;
}

std::string verdict_of(const Change& change) {
  if (change.before.count == 0) return "new";
  if (change.after.count == 0) return "gone";
  if (std::abs(change.difference()) < 0.5) return "same";
  if (!change.noise) return "noise unknown";
  if (change.is_within_noise()) return "within noise";
  return change.difference() > 0 ? "slower" : "faster";
}

std::string headline(const Comparison& comparison) {
  const Change& elapsed = comparison.changes[0];
  const std::string text = fmt::format(
      "{} took {} before and {} after: {:+.1f}%",
      comparison.step_range.empty() ? "The work"
                                    : fmt::format("A step ('{}')", comparison.step_range),
      readable_time(elapsed.before.time), readable_time(elapsed.after.time),
      percent(elapsed.difference(), elapsed.before.time));
  if (!elapsed.noise) return text + '.';
  return fmt::format("{}, {} the noise of ±{:.1f}%.", text,
                     elapsed.is_within_noise() ? "within" : "beyond",
                     percent(*elapsed.noise, elapsed.before.time));
}

// Only a change beyond the noise is coloured.
Bars::Bar bar_of(const Change& change) {
  Bars::Bar bar{clipped(printable(change.subject.name), 300),
                {std::llround(change.before.time), std::llround(change.after.time)},
                fmt::format("{} to {}, ", readable_time(change.before.time),
                            readable_time(change.after.time))};
  if (change.before.time > 0)
    bar.remark += fmt::format("{:+.1f}%, ", percent(change.difference(), change.before.time));
  bar.remark += verdict_of(change);
  if (change.noise && !change.is_within_noise())
    bar.remark_tone = change.difference() > 0 ? Tone::bad : Tone::good;
  return bar;
}

}  // namespace

bool Change::is_within_noise() const {
  return noise && std::abs(difference()) <= *noise;
}

Comparison compare_runs(const std::vector<RunCosts>& before, const std::vector<RunCosts>& after) {
  Comparison comparison{{}, before[0].step_range, {}};
  const auto any_differs = [&](auto member) {
    const auto differs = [&](const RunCosts& run) { return run.*member != before[0].*member; };
    return std::ranges::any_of(before, differs) || std::ranges::any_of(after, differs);
  };
  if (any_differs(&RunCosts::step_range)) {
    comparison.step_range.clear();
    comparison.notes.emplace_back(
        "The runs do not mark their steps alike, so whole runs are compared; --step names the "
        "range.");
  }
  if (any_differs(&RunCosts::ranks))
    comparison.notes.emplace_back(
        "The runs differ in their number of ranks. Times are of the average rank.");
  if (before.size() + after.size() == 2) {
    comparison.notes.emplace_back(
        "With one run a side the noise is unknown. To measure it: accelkit diff A1 A2 A3 --vs B1 "
        "B2 B3");
  }

  const bool per_step = !comparison.step_range.empty();
  Costs all;
  for (const auto* side : {&before, &after}) {
    for (const RunCosts& run : *side)
      all.insert(costs_of(run, per_step).begin(), costs_of(run, per_step).end());
  }
  for (const auto& [subject, cost] : all) {
    Change& change = comparison.changes.emplace_back(Change{subject});
    change.noise = margin_of_difference(sample_of(subject, before, per_step, change.before),
                                        sample_of(subject, after, per_step, change.after));
  }
  std::ranges::stable_sort(comparison.changes, {}, [](const Change& change) {
    return std::tuple(change.subject != RunCosts::elapsed(), change.subject.sort,
                      change.is_within_noise(), -std::abs(change.difference()));
  });
  return comparison;
}

std::vector<Change> regressions(const Comparison& comparison, double most_percent) {
  const double least_time = least_gated_share * comparison.changes[0].after.time;
  std::vector<Change> found;
  std::ranges::copy_if(comparison.changes, std::back_inserter(found), [&](const Change& change) {
    // No kernel at all is a fall-back to the CPU, or a failed recording.
    if (change.subject.sort == Subject::Sort::total && change.before.time > 0 &&
        change.after.time == 0)
      return true;
    const bool is_gated =
        change.subject.sort == Subject::Sort::total || change.after.time >= least_time;
    return is_gated && !change.is_within_noise() &&
           percent(change.difference(), change.before.time) > most_percent;
  });
  return found;
}

std::string describe(const Change& change) {
  const auto& [sort, name] = change.subject;
  return fmt::format(
      "{}{}: {} to {}, {:+.1f}%",
      sort == Subject::Sort::total ? "" : sort_labels[static_cast<size_t>(sort)] + std::string(" "),
      clipped(printable(name), 80), readable_time(change.before.time),
      readable_time(change.after.time), percent(change.difference(), change.before.time));
}

Document document_of(const Comparison& comparison, size_t most_of_a_sort) {
  const std::span changes = comparison.changes;
  std::vector<Row> rows;
  std::map<Subject::Sort, size_t> listed;
  for (const Change& change : changes) {
    if (++listed[change.subject.sort] > most_of_a_sort) continue;
    const auto relative = [&](std::optional<double> time) {
      return time && change.before.time > 0 ? Cell(percent(*time, change.before.time)) : Cell();
    };
    rows.push_back({sort_labels[static_cast<size_t>(change.subject.sort)],
                    int64_t{std::llround(change.before.time)},
                    int64_t{std::llround(change.after.time)}, relative(change.difference()),
                    relative(change.noise), change.before.count, change.after.count,
                    verdict_of(change), change.subject.name});
  }
  std::string title = comparison.step_range.empty() ? "Times of a whole run" : "Times per step";
  if (rows.size() < changes.size())
    title += fmt::format(": {} of {} rows, the largest changes of each kind (--all for the rest)",
                         rows.size(), changes.size());
  return {{headline(comparison)},
          {{.columns = {{"Kind", Unit::text},
                        {"Before", Unit::duration},
                        {"After", Unit::duration},
                        {"Change", Unit::percent},
                        {"Noise", Unit::percent},
                        {"Count Before", Unit::number, true},
                        {"Count After", Unit::number, true},
                        {"Verdict", Unit::text},
                        {"Name", Unit::text}},
            .rows = stored_rows(std::move(rows)),
            .name = "diff",
            .title = title}}};
}

Page page_of(const Comparison& comparison) {
  Document all = document_of(comparison, comparison.changes.size());
  Page page{Document{std::exchange(all.lead, {})}, Document{comparison.notes}};
  std::map<Subject::Sort, Bars> charts;
  for (const Change& change : comparison.changes) {
    Bars& chart =
        charts
            .try_emplace(change.subject.sort,
                         Bars{{{"Before", Tone::neutral}, {"After", Tone::compute}}, false})
            .first->second;
    if (chart.bars.size() < bars_of_a_sort) chart.bars.push_back(bar_of(change));
  }
  for (const auto& [sort, chart] : charts)
    page.insert(page.end(), {SectionTitle{sort_titles[static_cast<size_t>(sort)]}, chart});
  page.emplace_back(std::move(all));
  return page;
}

}  // namespace accelkit
