#include "reports/watch/dashboard.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "reports/incidents/incident.h"
#include "reports/incidents/rank_list.h"
#include "reports/watch/rank_status.h"

namespace accelkit {
namespace {

constexpr int64_t second = 1'000'000'000;
constexpr int64_t first_look_back = 30 * second;
// Staged records reach the capture two seconds late, and a counter's row only when it has ended.
constexpr int64_t delay_of_records = 5 * second;
// The monitor shows a sign of life at least every two seconds, and clocks of hosts differ.
constexpr int64_t longest_silence = 30 * second;
constexpr size_t most_rank_rows = 16;
constexpr size_t most_findings = 3;

std::string time_of(int64_t nanoseconds) {
  return readable_time(static_cast<double>(nanoseconds));
}

// The job is as far as its slowest rank.
StepProgress steps_of(std::span<const RankState> ranks) {
  StepProgress slowest;
  for (const RankState& rank : ranks) {
    if (rank.steps.finished > 0 &&
        (slowest.finished == 0 || rank.steps.finished < slowest.finished))
      slowest = rank.steps;
  }
  return slowest;
}

std::string headline(std::span<const RankState> ranks, int64_t now, bool is_over, int64_t silence) {
  std::string text =
      fmt::format("The job {} {}", is_over ? "ended after" : "has run for", time_of(now));
  if (!is_over && silence > longest_silence)
    text = fmt::format("The job ran for {}, and has shown no sign of life for {}", time_of(now),
                       time_of(silence));
  if (ranks.size() > 1) text += fmt::format(", with {} ranks", ranks.size());
  text += '.';
  const StepProgress steps = steps_of(ranks);
  if (steps.finished > 0)
    text += fmt::format(" It {} in step {}", is_over ? "was" : "is", steps.current());
  if (steps.last_duration != no_value)
    text += ", and the last took " + time_of(steps.last_duration);
  return steps.finished > 0 ? text + '.' : text;
}

struct RankGroup {
  std::vector<int64_t> ranks;
  RankStatus status;
  int64_t wait = no_value;
  int64_t step = no_value;  // the lowest
  MemoryLevels memory = {};
};

}  // namespace

// Each record is judged once. A stretch must be long enough to have a steady state.
void Dashboard::judge_if_due(std::span<const RankState> ranks, int64_t now) {
  constexpr int64_t least_steps = 10;
  const int64_t step = std::clamp<int64_t>(steps_of(ranks).last_duration, 0, 60 * second);
  const int64_t stretch = std::max(10 * second, least_steps * step);
  if (judged_ && now - judged_->end < stretch) return;
  const int64_t start =
      std::max({now - std::max(first_look_back, stretch), judged_ ? judged_->end : 0, int64_t{0}});
  findings_ = find_problems({open_since_(start)}, most_findings);
  judged_ = {start, now};
}

// In a large job, the ranks that do the same share a row.
Table Dashboard::rank_table(std::span<const RankState> ranks) const {
  std::vector<RankGroup> groups;
  std::map<std::pair<std::string, std::string>, size_t> indexes;
  for (const RankState& rank : ranks) {
    const RankStatus status = status_of(rank);
    const auto [entry, is_new] = indexes.try_emplace({status.state, status.line}, groups.size());
    const bool is_alone = is_new || ranks.size() <= most_rank_rows;
    RankGroup& group =
        is_alone ? groups.emplace_back(RankGroup{{}, status}) : groups[entry->second];
    group.ranks.push_back(rank.rank);
    // If the call's start is the last thing that the rank wrote, its length is not known yet.
    if (status.since != no_value && rank.observed_until > status.since)
      group.wait = std::max(group.wait, rank.observed_until - status.since);
    if (rank.steps.finished > 0 && (group.step == no_value || rank.steps.current() < group.step))
      group.step = rank.steps.current();
    if (const auto levels = memory_.find(rank.rank); levels != memory_.end())
      group.memory.raise_to(levels->second);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const RankGroup& group) { return group.ranks.size(); });
  std::vector<Row> rows;
  for (const RankGroup& group : groups) {
    rows.push_back({rank_list(group.ranks), group.status.state, observed(group.wait),
                    observed(group.step), observed(group.memory.resident),
                    observed(group.memory.device), observed(group.memory.tensors),
                    group.status.line});
  }
  const size_t left_out = rows.size() - std::min(rows.size(), most_rank_rows);
  rows.resize(rows.size() - left_out);
  return {.columns = {{"Ranks", Unit::text},
                      {"State", Unit::text},
                      {"For", Unit::duration},
                      {"Step"},
                      {"Resident", Unit::bytes},
                      {"Device", Unit::bytes},
                      {"Tensors", Unit::bytes},
                      {"Line", Unit::text}},
          .rows = stored_rows(std::move(rows)),
          .name = "ranks",
          .title = left_out == 0 ? "Ranks" : fmt::format("Ranks ({} more places)", left_out),
          .is_compact = true};
}

Table Dashboard::finding_table() const {
  Table table = table_of(findings_);
  table.name = "findings";
  table.title =
      fmt::format("What to fix, from {} to {}", time_of(judged_.value_or(Interval()).start),
                  time_of(judged_.value_or(Interval()).end));
  table.is_compact = true;
  return table;
}

Document Dashboard::refresh(std::span<const RankState> ranks, int64_t silence) {
  int64_t now = 0;
  for (const RankState& rank : ranks) now = std::max(now, rank.observed_until);
  const bool is_over = std::ranges::all_of(
      ranks, [](const RankState& rank) { return rank.command_end.has_value(); });
  has_ended_ = is_over || silence > longest_silence;

  const std::optional<Incident> incident = find_incident(ranks);
  const int64_t since =
      read_until_ == no_value ? now - first_look_back : read_until_ - delay_of_records;
  update_memory_levels({open_since_(std::max<int64_t>(since, 0))}, memory_);
  read_until_ = now;
  // What the ranks do while they wait for a hung or dead one says nothing of their speed.
  if (!incident) judge_if_due(ranks, now);

  Document document{incident.value_or(Incident()).sentences, {rank_table(ranks), finding_table()}};
  document.lead.push_back(headline(ranks, now, is_over, silence));
  return document;
}

}  // namespace accelkit
