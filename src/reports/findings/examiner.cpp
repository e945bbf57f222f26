#include "reports/findings/examiner.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"

namespace accelkit {
namespace {

const std::initializer_list<const Rule*> rules{
#define ACCELKIT_RULE(rule) &(rule),
#include "reports/findings/rules.inc"
#undef ACCELKIT_RULE
};

}  // namespace

Needs Examiner::needs() {
  Needs needs;
  for (const Rule* rule : rules) {
    if (rule->add_needs != nullptr) rule->add_needs(needs);
  }
  return needs;
}

Examiner::Examiner(const Input& input) : input_(input) {
  for (const Rule* rule : rules) {
    if (rule->start_job_check != nullptr) job_checks_.emplace_back(rule, rule->start_job_check());
  }
}

void Examiner::add(const Rank& rank) {
  const auto applies = [&](const Rule* rule) {
    return rule->unit == CostUnit::bytes || rank.timeline != nullptr;
  };
  for (const Rule* rule : rules) {
    if (rule->check_rank == nullptr || !applies(rule)) continue;
    for (Finding& finding : rule->check_rank(rank))
      keep(*rule, std::move(finding), rank.trace.rank);
  }
  for (const auto& [rule, check] : job_checks_) {
    if (applies(rule)) check->add(rank);
  }
}

void Examiner::keep(const Rule& rule, Finding finding, int64_t rank) {
  Merged& merged = found_[{rule.name, finding.where}];
  const int64_t ranks = merged.ranks + 1;
  if (ranks == 1 || finding.cost > merged.costliest.cost)
    merged = {&rule, std::move(finding), rank};
  merged.ranks = ranks;
}

std::string Examiner::place_of(const Merged& merged) const {
  if (merged.rank == no_value || input_.job.ranks.size() == 1) return merged.costliest.where;
  return fmt::format("rank {}{}: {}", merged.rank,
                     merged.ranks > 1 ? " and " + counted(merged.ranks - 1, "other", "others") : "",
                     merged.costliest.where);
}

Table Examiner::finish(size_t most_rows) {
  for (const auto& [rule, check] : job_checks_) {
    for (Finding& finding : check->finish()) keep(*rule, std::move(finding), no_value);
  }
  std::vector<const Merged*> ranked;
  for (const auto& [key, merged] : found_) ranked.push_back(&merged);
  std::ranges::stable_sort(ranked, {}, [](const Merged* merged) {
    return std::pair(merged->rule->unit, -merged->costliest.cost);
  });
  ranked.resize(std::min(ranked.size(), most_rows));

  std::vector<Row> rows;
  for (const Merged* merged : ranked) {
    const Finding& finding = merged->costliest;
    rows.push_back({std::string(merged->rule->name), finding.cost,
                    merged->rule->unit == CostUnit::bytes ? "B" : "ns", place_of(*merged),
                    finding.evidence, finding.advice});
  }
  return {{{"Rule", Unit::text},
           {"Cost"},
           {"Unit", Unit::text},
           {"Where", Unit::text},
           {"Evidence", Unit::text},
           {"Advice", Unit::text}},
          stored_rows(std::move(rows))};
}

}  // namespace accelkit
