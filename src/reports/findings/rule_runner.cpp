#include "reports/findings/rule_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "base/units.h"
#include "reports/findings/timeline.h"
#include "reports/phases.h"

namespace accelkit {
namespace {

constexpr std::array rules{
#define ACCELKIT_RULE(rule) &(rule),
#include "reports/findings/rules.inc"
#undef ACCELKIT_RULE
};

// Each of a thousand ranks may have leaks of its own.
constexpr size_t most_findings = 5'000;

}  // namespace

Needs RuleRunner::needs() {
  Needs needs;
  Timeline::add_needs(needs);
  for (const Rule* rule : rules) {
    if (rule->add_needs != nullptr) rule->add_needs(needs);
  }
  return needs;
}

RuleRunner::RuleRunner(const Input& input) : input_(input) {
  for (const Rule* rule : rules) {
    if (rule->start_job_check != nullptr) job_checks_.emplace_back(rule, rule->start_job_check());
  }
}

void RuleRunner::add(const Trace& trace) {
  std::optional<Timeline> timeline;
  if (!trace.is_instrumented) timeline.emplace(input_, trace);
  const int64_t steady_time = timeline ? timeline->activity.length() : 0;
  if (timeline) {
    if (window_.empty() && steady_time > 0)
      window_ = describe(input_, trace, timeline->devices, timeline->steady);
    ++timed_ranks_;
    steady_time_ += static_cast<double>(steady_time);
  }

  has_device_work_ |= !timeline || !timeline->devices.empty();

  const Rank rank{trace, timeline ? &*timeline : nullptr,
                  [&](const std::string& text) { input_.warn(trace, text); },
                  std::max<int64_t>(trace.job_size, std::ssize(input_.job.ranks))};
  const auto applies = [&](const Rule* rule) { return rule->unit == CostUnit::bytes || timeline; };
  for (const Rule* rule : rules) {
    if (rule->check_rank == nullptr || !applies(rule)) continue;
    for (Finding& finding : rule->check_rank(rank))
      keep(*rule, std::move(finding), steady_time, trace.rank);
  }
  for (const auto& [rule, check] : job_checks_) {
    if (applies(rule)) check->add(rank);
  }
}

void RuleRunner::keep(const Rule& rule, Finding finding, int64_t steady_time, int64_t rank) {
  if (rule.unit == CostUnit::nanoseconds &&
      !is_significant(finding.cost, steady_time, rule.least_share))
    return;
  if (finding.key.empty()) finding.key = finding.where;
  Merged& merged = found_[{rule.name, finding.key}];
  const int64_t ranks = merged.ranks + 1;
  if (ranks == 1 || finding.cost > merged.costliest.cost)
    merged = {&rule, std::move(finding), steady_time, rank};
  merged.ranks = ranks;

  if (found_.size() < 2 * most_findings) return;
  const std::vector<const Merged*> all = ranked();
  for (const Merged* cheap : std::span(all).subspan(most_findings)) {
    found_.erase({cheap->rule->name, cheap->costliest.key});
    ++dropped_;
  }
}

std::vector<const RuleRunner::Merged*> RuleRunner::ranked() const {
  std::vector<const Merged*> all;
  all.reserve(found_.size());
  for (const auto& [key, merged] : found_) all.push_back(&merged);
  std::ranges::stable_sort(all, {}, [](const Merged* merged) {
    return std::tuple(!merged->rule->distorts_others, merged->rule->unit, -merged->costliest.cost);
  });
  return all;
}

std::string RuleRunner::place_of(const Merged& merged) const {
  const int64_t ranks = std::ssize(input_.job.ranks);
  if (merged.rank == no_value || ranks == 1) return merged.costliest.where;
  std::string who = fmt::format("rank {}", merged.rank);
  if (merged.ranks == ranks) {
    who = "every rank, most of all " + std::to_string(merged.rank);
  } else if (merged.ranks > 1) {
    who += " and " + counted(merged.ranks - 1, "other", "others");
  }
  return who + ": " + merged.costliest.where;
}

std::string RuleRunner::all_clear() const {
  return has_device_work_ ? "No rule found anything to fix."
                          : "Most rules need device work; the others "
                            "found nothing to fix.";
}

Table RuleRunner::finish(size_t most_rows) {
  const auto steady_time =
      static_cast<int64_t>(steady_time_ / static_cast<double>(std::max<int64_t>(timed_ranks_, 1)));
  for (const auto& [rule, check] : job_checks_) {
    for (Finding& finding : check->finish()) keep(*rule, std::move(finding), steady_time, no_value);
  }
  const std::vector<const Merged*> all = ranked();
  std::vector<Row> rows;
  std::vector<std::string> text;
  for (const Merged* merged : std::span(all).first(std::min(all.size(), most_rows))) {
    const auto& [cost, where, evidence, advice, key] = merged->costliest;
    const bool is_time = merged->rule->unit == CostUnit::nanoseconds;
    const double share =
        percent(static_cast<double>(cost), static_cast<double>(merged->steady_time));
    rows.push_back({std::string(merged->rule->name), cost, is_time ? "ns" : "B",
                    is_time ? Cell(share) : Cell(), place_of(*merged), evidence, advice});
    text.push_back(fmt::format(
        "  {}, {}: {}", merged->rule->name,
        is_time ? fmt::format("{} ({:.0f}%)", readable_time(static_cast<double>(cost)), share)
                : readable_bytes(static_cast<double>(cost)),
        place_of(*merged)));
    text.insert(text.end(), {"      " + evidence, "      Fix: " + advice});
  }
  if (const int64_t more = std::ssize(all) + dropped_ - std::ssize(rows); all.size() > most_rows) {
    text.push_back(fmt::format("  ({} more: see -r findings)", more));
  } else if (more > 0) {
    input_.warn(fmt::format("The {} cheapest findings are left out.", more));
  }
  return {.columns = {{"Rule", Unit::text},
                      {"Cost"},
                      {"Unit", Unit::text},
                      {"Share", Unit::percent},
                      {"Where", Unit::text},
                      {"Evidence", Unit::text},
                      {"Advice", Unit::text}},
          .rows = stored_rows(std::move(rows)),
          .as_text = std::move(text)};
}

}  // namespace accelkit
