#include "tune/results/results.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "tune/cover/cover_summary.h"
#include "tune/results/quantity.h"

namespace accelkit::tune {
namespace {

// Numbers are formatted here, since a table would give them a fixed count of decimals.
Cell number(double value) {
  return fmt::format("{:.6g}", value);
}

Cell word_cell(const std::string& word) {
  const Value value = parse_value(word);
  return std::holds_alternative<int64_t>(value) && text_of(value) == word
             ? Cell(std::get<int64_t>(value))
             : Cell(word);
}

std::string with_unit(const Result& result, const std::string& title) {
  return result.quantity == Quantity::score ? title : title + " (ms)";
}

std::string readable_estimate(Quantity quantity, const Estimate& estimate) {
  const double margin = (estimate.high - estimate.low) / 2;
  const std::string value = readable_value(quantity, estimate.value);
  return estimate.low > 0 ? fmt::format("{} ±{:.1f}%", value, margin / estimate.value * 100)
                          : fmt::format("{} ±{:.2g}", value, margin);
}

std::string readable_gain(const Winner& winner) {
  if (const std::optional<Estimate>& gain = winner.gain)
    return fmt::format("{:.2f}x ({:.2f} to {:.2f})", gain->value, gain->low, gain->high);
  if (const std::optional<Estimate>& lead = winner.lead)
    return fmt::format("{:.4g} better ({:.4g} to {:.4g})", lead->value, lead->low, lead->high);
  return "";
}

std::vector<Heading> headings(const Spec& spec, const std::vector<Heading>& more) {
  std::vector<Heading> columns;
  for (const Cases::Column& column : spec.cases.columns) columns.push_back({column.title});
  for (const Parameter& parameter : spec.parameters) columns.push_back({parameter.name});
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

Row row_of(const Spec& spec, size_t case_index, const Point* point, const Row& more) {
  Row row;
  for (const std::string& cell : spec.cases.rows[case_index]) row.push_back(word_cell(cell));
  for (size_t i = 0; i < spec.parameters.size(); ++i)
    row.push_back(point == nullptr ? Cell() : word_cell(spec.parameters[i].words[(*point)[i]]));
  append(row, more);
  return row;
}

std::string differences(const Spec& spec, const Point& point, const Point& winner) {
  std::vector<std::string> words;
  for (size_t i = 0; i < point.size(); ++i) {
    const Parameter& parameter = spec.parameters[i];
    if (point[i] != winner[i]) words.push_back(parameter.name + '=' + parameter.words[point[i]]);
  }
  return join(words, " ");
}

std::string verdict_of(const Spec& spec, const CaseResult& result, bool is_interrupted) {
  if (!result.winner && is_interrupted) return "not finished";
  if (!result.winner && !result.tried.empty()) return "all failed";
  if (!result.winner)
    return result.is_exhaustive ? "the constraints allow nothing"
                                : "no configuration was found, but there may be some";
  std::vector<std::string> ties;
  for (const Point& point : result.winner->ties)
    ties.push_back(point == result.default_point ? "the default"
                                                 : differences(spec, point, result.winner->point));
  const std::string best =
      result.winner->point == result.default_point ? "the default is best" : "best";
  return (ties.empty() ? best : "tie with " + join(ties, ", and with ")) +
         (result.winner->is_verified ? "; verified" : "; unverified");
}

bool is_interrupted(const Result& result, size_t index) {
  return result.interrupt != 0 && index + 1 == result.cases.size();
}

int64_t count_tried(const Result& result) {
  int64_t total = 0;
  for (const CaseResult& one : result.cases) total += std::ssize(one.tried);
  return total;
}

std::string tally(const Result& result) {
  std::map<Outcome, int64_t> counts;
  for (const CaseResult& one : result.cases) {
    for (const Contender& contender : one.tried) ++counts[contender.verdict().outcome];
  }
  std::vector<std::string> parts;
  for (const auto& [outcome, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  const bool is_all =
      result.interrupt == 0 && std::ranges::all_of(result.cases, &CaseResult::is_exhaustive);
  return fmt::format(
      "Tried {}{}{}{}.", counted(count_tried(result), "configuration", "configurations"),
      is_all ? ", all that there are" : "", parts.empty() ? "" : ": ", join(parts, ", "));
}

// The progress tells the reasons too, but not under -q, nor for trials from the journal.
std::optional<std::string> why_all_failed(const Spec& spec, const Result& result) {
  for (const CaseResult& one : result.cases) {
    const auto is_ok = [](const Contender& contender) { return contender.verdict().ok(); };
    if (one.tried.empty() || std::ranges::any_of(one.tried, is_ok)) continue;
    const Contender& first = one.tried.front();
    return fmt::format("One failure, with {}: {}", spelled(spec, words_of(spec, first.point)),
                       first.verdict().detail);
  }
  return std::nullopt;
}

}  // namespace

std::string what_ran_now(const Result& result) {
  if (!result.is_resumed) return "";
  if (result.new_trials == 0 && result.cover && result.cover->new_trials > 0) {
    return fmt::format("{} ran now for the cover, and the search comes from the journal.",
                       counted(result.cover->new_trials, "trial", "trials"));
  }
  if (result.new_trials == 0) {
    return fmt::format("0 trials ran now{}: these results come from the journal.",
                       result.new_final_runs > 0 ? ", only the finalists" : "");
  }
  return fmt::format("{} ran now, and {} came from the journal.",
                     counted(result.new_trials, "trial", "trials"),
                     count_tried(result) - result.new_trials);
}

Document all_results(const Spec& spec, const Result& result) {
  std::vector<Row> rows;
  for (size_t index = 0; index < result.cases.size(); ++index) {
    std::vector<Contender> tried = result.cases[index].tried;
    std::ranges::stable_partition(
        tried, [](const Contender& contender) { return contender.verdict().ok(); });
    for (const Contender& contender : tried) {
      const Trial& trial = contender.verdict();
      rows.push_back(row_of(spec, index, &contender.point,
                            {trial.ok() ? number(trial.median()) : Cell(), std::ssize(trial.values),
                             name_of(trial.outcome), trial.detail}));
    }
  }
  return document_of(headings(spec, {{short_title(spec, result.quantity)},
                                     {"Runs"},
                                     {"Outcome", Unit::text},
                                     {"Detail", Unit::text}}),
                     stored_rows(rows));
}

Document best_results(const Spec& spec, const Result& result) {
  const auto cells = [](const std::optional<Estimate>& estimate) {
    return estimate ? Row{number(estimate->value), number(estimate->low), number(estimate->high)}
                    : Row(3);
  };
  std::vector<Row> rows;
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const std::optional<Winner>& winner = result.cases[index].winner;
    Row row = row_of(spec, index, winner ? &winner->point : nullptr,
                     cells(winner ? std::optional(winner->value) : std::nullopt));
    append(row, cells(winner ? winner->gain : std::nullopt));
    row.emplace_back(verdict_of(spec, result.cases[index], is_interrupted(result, index)));
    rows.push_back(std::move(row));
  }
  return document_of(headings(spec, {{short_title(spec, result.quantity)},
                                     {with_unit(result, "Low")},
                                     {with_unit(result, "High")},
                                     {"Gain"},
                                     {"Gain Low"},
                                     {"Gain High"},
                                     {"Verdict", Unit::text}}),
                     stored_rows(rows));
}

Document summary(const Spec& spec, const Result& result) {
  std::vector<Row> rows;
  for (size_t index = 0; index < result.cases.size(); ++index) {
    const std::optional<Winner>& winner = result.cases[index].winner;
    Row cells(2);
    if (winner) cells[0] = readable_estimate(result.quantity, winner->value);
    if (winner && (winner->gain || winner->lead)) cells[1] = readable_gain(*winner);
    if (spec.defaults.empty()) cells.pop_back();
    cells.emplace_back(verdict_of(spec, result.cases[index], is_interrupted(result, index)));
    rows.push_back(row_of(spec, index, winner ? &winner->point : nullptr, cells));
  }
  std::vector<Heading> more{{long_title(spec, result.quantity)}, {"Verdict", Unit::text}};
  if (!spec.defaults.empty()) more.insert(more.begin() + 1, {"Gain on the default"});
  Document document = document_of(headings(spec, more), stored_rows(rows));
  document.lead = {tally(result)};
  if (const std::optional<std::string> reason = why_all_failed(spec, result))
    document.lead.push_back(*reason);
  if (std::ranges::any_of(result.cases, &CaseResult::has_run_out_of_time))
    document.lead.emplace_back("The time limit ended the search; the same command searches on.");
  if (result.is_resumed) document.lead.push_back(what_ran_now(result));
  if (std::ranges::any_of(result.cases, &CaseResult::is_search_incomplete))
    document.lead.emplace_back(incomplete_search_note);
  if (result.cover) add_cover_summary(spec, *result.cover, document);
  return document;
}

}  // namespace accelkit::tune
