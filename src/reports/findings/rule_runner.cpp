#include "reports/findings/rule_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "base/units.h"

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

void RankFindings::shift_times(int64_t distance) {
  note.start += distance;
  for (std::vector<Finding>& findings : by_rule) {
    for (Finding& finding : findings) finding.since += finding.since == no_value ? 0 : distance;
  }
}

std::string RankedFinding::cost_text() const {
  return share ? fmt::format("{} ({:.0f}%)", time_text(cost), *share)
               : readable_bytes(static_cast<double>(cost));
}

Needs RuleRunner::needs() {
  Needs needs;
  Timeline::add_needs(needs);
  for (const Rule* rule : rules) {
    if (rule->add_needs != nullptr) rule->add_needs(needs);
  }
  return needs;
}

RuleRunner::RuleRunner(const Input& input) : input_(input) {
  for (const Rule* rule : rules)
    job_checks_.push_back(rule->start_job_check != nullptr ? rule->start_job_check() : nullptr);
}

RankFindings RuleRunner::scan(StoredTrace& trace, const Timeline* timeline,
                              int64_t job_size) const {
  RankFindings found{.rank = trace.rank,
                     .is_timed = timeline != nullptr,
                     .has_device_work = timeline == nullptr || !timeline->devices.empty()};
  if (timeline != nullptr) {
    found.note = timeline->note;
    found.steady_time = timeline->activity.length();
  }
  const std::optional<Trace> whole = trace.memory ? std::optional(trace.load()) : std::nullopt;
  const Rank rank{trace, timeline, whole ? &*whole : nullptr,
                  [&](const std::string& text) { trace.warnings.push_back(text); },
                  std::max(trace.job_size, job_size)};
  found.by_rule.resize(rules.size());
  found.for_job_checks.resize(rules.size());
  for (size_t i = 0; i < rules.size(); ++i) {
    if (rules[i]->unit == CostUnit::bytes ? !whole : timeline == nullptr) continue;
    if (rules[i]->check_rank != nullptr) found.by_rule[i] = rules[i]->check_rank(rank);
    if (job_checks_[i]) found.for_job_checks[i] = job_checks_[i]->summarize(rank);
  }
  return found;
}

void RuleRunner::merge(RankFindings rank) {
  if (steady_state_.empty() && rank.steady_time > 0) steady_state_ = rank.note.text(input_.job);
  timed_ranks_ += rank.is_timed ? 1 : 0;
  steady_time_ += static_cast<double>(rank.steady_time);
  has_device_work_ |= rank.has_device_work;
  for (size_t i = 0; i < rules.size(); ++i) {
    for (Finding& finding : rank.by_rule.at(i))
      keep(*rules[i], std::move(finding), rank.steady_time, rank.rank);
    if (job_checks_[i]) job_checks_[i]->merge(std::move(rank.for_job_checks.at(i)));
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

Findings RuleRunner::finish(size_t most) {
  const auto steady_time =
      static_cast<int64_t>(steady_time_ / static_cast<double>(std::max<int64_t>(timed_ranks_, 1)));
  for (size_t i = 0; i < rules.size(); ++i) {
    if (!job_checks_[i]) continue;
    for (Finding& finding : job_checks_[i]->finish())
      keep(*rules[i], std::move(finding), steady_time, no_value);
  }
  const std::vector<const Merged*> all = ranked();
  Findings findings{
      .steady_time = steady_time,
      .steady_state = steady_state_,
      .all_clear = has_device_work_
                       ? "No rule found anything to fix."
                       : "Most rules need device work; the others found nothing to fix."};
  for (const Merged* merged : std::span(all).first(std::min(all.size(), most))) {
    const Finding& finding = merged->costliest;
    RankedFinding& shown = findings.list.emplace_back(
        RankedFinding{merged->rule, finding.cost, std::nullopt, place_of(*merged), finding.evidence,
                      finding.advice});
    if (merged->rule->unit == CostUnit::nanoseconds)
      shown.share =
          percent(static_cast<double>(finding.cost), static_cast<double>(merged->steady_time));
    if (finding.since != no_value)
      shown.evidence += fmt::format(", from {}.", time_text(finding.since));
  }
  findings.left_out = std::ssize(all) + dropped_ - std::ssize(findings.list);
  return findings;
}

Table table_of(const Findings& findings) {
  std::vector<Row> rows;
  std::vector<std::string> text;
  for (const RankedFinding& finding : findings.list) {
    const auto& [rule, cost, share, where, evidence, advice] = finding;
    rows.push_back({std::string(rule->name), cost, share ? "ns" : "B",
                    share ? Cell(*share) : Cell(), where, evidence, advice});
    append(text, {fmt::format("  {}, {}: {}", rule->name, finding.cost_text(), where),
                  "      " + evidence, "      Fix: " + advice});
  }
  if (findings.left_out > 0)
    text.push_back(fmt::format("  ({} more: see -r findings)", findings.left_out));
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
