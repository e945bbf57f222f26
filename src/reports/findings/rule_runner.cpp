#include "reports/findings/rule_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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
  if (replay) replay->outline.clock_offset += distance;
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
  replay::Graph::add_needs(needs);
  for (const Rule* rule : rules) {
    if (rule->add_needs != nullptr) rule->add_needs(needs);
  }
  return needs;
}

RuleRunner::RuleRunner(const Input& input, Gains gains) : input_(input), gains_(gains) {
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
  if (timeline == nullptr) return found;
  std::map<std::string, Fix> fixes;
  for (size_t i = 0; i < rules.size(); ++i) {
    for (Finding& finding : found.by_rule[i]) {
      Fix fix = std::exchange(finding.fix, {});
      if (fix && is_significant(finding.cost, found.steady_time, rules[i]->least_share))
        fixes[scenario_of(*rules[i], finding)] = std::move(fix);
    }
  }
  if (gains_ == Gains::predicted) found.replay = replay_fixes(rank, fixes, job_size);
  return found;
}

void RuleRunner::merge(RankFindings rank) {
  if (steady_state_.empty() && rank.steady_time > 0) steady_state_ = rank.note.text(input_.job);
  timed_ranks_ += rank.is_timed ? 1 : 0;
  steady_time_ += static_cast<double>(rank.steady_time);
  if (rank.replay) replays_.push_back(std::move(*rank.replay));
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
    return std::tuple(!merged->rule->distorts_others, merged->rule->unit,
                      merged->gain ? -merged->gain->time : -merged->costliest.cost,
                      -merged->costliest.cost);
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

void RuleRunner::predict_gains(Findings& findings) {
  GainPredictor predictor(std::move(replays_), input_.job.shares_clock);
  for (const Merged* merged : ranked()) {
    found_.at({merged->rule->name, merged->costliest.key}).gain =
        predictor.gain_of(*merged->rule, merged->costliest);
  }
  std::tie(findings.joint_gain, findings.on_gains) = predictor.finish();
}

Findings RuleRunner::finish(size_t most) {
  const auto steady_time =
      static_cast<int64_t>(steady_time_ / static_cast<double>(std::max<int64_t>(timed_ranks_, 1)));
  for (size_t i = 0; i < rules.size(); ++i) {
    if (!job_checks_[i]) continue;
    for (Finding& finding : job_checks_[i]->finish())
      keep(*rules[i], std::move(finding), steady_time, no_value);
  }
  Findings findings{
      .steady_time = steady_time,
      .steady_state = steady_state_,
      .all_clear = has_device_work_
                       ? "No rule found anything to fix."
                       : "Most rules need device work; the others found nothing to fix."};
  if (gains_ == Gains::predicted) predict_gains(findings);
  const std::vector<const Merged*> all = ranked();
  for (const Merged* merged : std::span(all).first(std::min(all.size(), most))) {
    const Finding& finding = merged->costliest;
    RankedFinding& shown = findings.list.emplace_back(
        RankedFinding{merged->rule, finding.cost, std::nullopt, place_of(*merged), finding.evidence,
                      finding.advice});
    if (merged->rule->unit == CostUnit::nanoseconds)
      shown.share =
          percent(static_cast<double>(finding.cost), static_cast<double>(merged->steady_time));
    if (merged->gain)
      std::tie(shown.gain, shown.gain_text) = std::pair(merged->gain->time, merged->gain->text);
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
    rows.push_back({std::string(finding.rule->name), finding.cost, finding.share ? "ns" : "B",
                    finding.share ? Cell(*finding.share) : Cell(), finding.where, finding.evidence,
                    finding.advice, finding.gain ? Cell(*finding.gain) : Cell(),
                    finding.gain ? Cell(finding.gain_text) : Cell(),
                    std::string(finding.rule->title)});
    append(text, {fmt::format("  {} ({}), {}: {}", finding.rule->title, finding.rule->name,
                              finding.cost_text(), finding.where),
                  "      " + finding.evidence, "      Fix: " + finding.advice});
    if (finding.gain) text.push_back("      Gain: " + finding.gain_text);
  }
  if (findings.left_out > 0)
    text.push_back(fmt::format("  ({} more: see -r findings)", findings.left_out));
  if (!findings.on_gains.empty()) text.push_back("  " + findings.on_gains);
  return {.columns = {{"Rule", Unit::text},
                      {"Cost"},
                      {"Unit", Unit::text},
                      {"Share", Unit::percent},
                      {"Where", Unit::text},
                      {"Evidence", Unit::text},
                      {"Advice", Unit::text},
                      {"Gain", Unit::duration},
                      {"Prediction", Unit::text},
                      {"Title", Unit::text}},
          .rows = stored_rows(std::move(rows)),
          .as_text = std::move(text)};
}

}  // namespace accelkit
