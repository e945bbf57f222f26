#include "reports/diff/finding_changes.h"

#include <algorithm>

#include "reports/diff/line_matching.h"
#include "reports/findings/rule_runner.h"

namespace accelkit {
namespace {

constexpr size_t most_findings = 100;
constexpr double firm_factor = 1.5;

// A busy or badly placed machine can cause these in any program.
constexpr std::array<std::string_view, 6> rules_on_the_machine{
    "cpu-contention", "far-from-gpu", "held-back", "shared-cores", "slow-steps", "throttled"};

bool is_firm(const RankedFinding& finding) {
  return std::ranges::count(rules_on_the_machine, finding.rule->name) == 0 &&
         (!finding.share || *finding.share >= firm_factor * 100 * finding.rule->least_share);
}

std::string without_hosts(std::string where, const std::set<std::string>& hosts) {
  for (const std::string& host : hosts) {
    const std::string words = " on " + host;
    const size_t start = where.find(words);
    if (host.empty() || start == std::string::npos) continue;
    const size_t end = start + words.size();
    if (end == where.size() || where[end] == ',') where.erase(start, words.size());
  }
  return where;
}

std::string without_digits(std::string text) {
  std::erase_if(text, [](unsigned char c) { return isdigit(c) != 0 || c == '.'; });
  return text;
}

bool have_same_words(const SeenFinding& a, const SeenFinding& b) {
  return without_digits(a.where) == without_digits(b.where);
}

bool may_have_same_place(const SeenFinding& a, const SeenFinding& b) {
  const std::set<std::string> ours = functions_in(a.where);
  const std::set<std::string> theirs = functions_in(b.where);
  return ours.empty() || theirs.empty() || std::ranges::find_first_of(ours, theirs) != ours.end();
}

// Returns, for each of `ours`, the index of its counterpart in `theirs`, which no other has.
std::vector<std::optional<size_t>> counterparts(const std::vector<SeenFinding>& ours,
                                                const std::vector<SeenFinding>& theirs) {
  std::vector<std::optional<size_t>> found(ours.size());
  std::vector<bool> is_taken(theirs.size());
  for (const auto are_alike : {have_same_words, may_have_same_place}) {
    for (size_t i = 0; i < ours.size(); ++i) {
      for (size_t j = 0; j < theirs.size() && !found[i]; ++j) {
        if (is_taken[j] || ours[i].rule != theirs[j].rule || !are_alike(ours[i], theirs[j]))
          continue;
        found[i] = j;
        is_taken[j] = true;
      }
    }
  }
  return found;
}

}  // namespace

std::vector<SeenFinding> findings_of(RuleRunner& rules, const std::set<std::string>& hosts) {
  std::vector<SeenFinding> seen;
  for (const RankedFinding& finding : rules.finish(most_findings).list) {
    seen.push_back({std::string(finding.rule->name), without_hosts(finding.where, hosts),
                    finding.cost_text(), finding.advice, is_firm(finding)});
  }
  return seen;
}

void merge_findings(std::vector<SeenFinding>& side, const std::vector<SeenFinding>& run) {
  const std::vector<std::optional<size_t>> known = counterparts(run, side);
  for (size_t i = 0; i < run.size(); ++i) {
    if (!known[i]) {
      side.push_back(run[i]);
      continue;
    }
    SeenFinding& merged = side[*known[i]];
    ++merged.runs;
    merged.is_firm &= run[i].is_firm;
  }
}

std::vector<SeenFinding> findings_only_in(std::vector<SeenFinding> side, int64_t runs,
                                          const std::vector<SeenFinding>& other) {
  std::erase_if(side, [&](const SeenFinding& finding) { return 2 * finding.runs <= runs; });
  const std::vector<std::optional<size_t>> known = counterparts(side, other);
  std::vector<SeenFinding> only;
  for (size_t i = 0; i < side.size(); ++i) {
    if (known[i]) continue;
    only.push_back(side[i]);
    only.back().is_firm &= side[i].runs == runs;
  }
  return only;
}

}  // namespace accelkit
