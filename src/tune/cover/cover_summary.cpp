#include "tune/cover/cover_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "tune/results/quantity.h"

namespace accelkit::tune {
namespace {

constexpr size_t most_listed_cases = 10;

using Texts = std::vector<std::string>;

std::string loss_text(const Cover& cover, double loss) {
  if (!cover.has_ratios) return fmt::format("{:.4g}", loss);
  const std::string text = fmt::format("{:.1f}%", loss * 100);
  return text == "-0.0%" ? "0.0%" : text;
}

std::string shape_text(const Shapes& shapes, size_t case_index) {
  Texts cells;
  for (const ShapeColumn& column : shapes.columns)
    cells.push_back(column.name + '=' + text_of(column.values[case_index]));
  return join(cells, " ");
}

std::vector<Heading> headings(const Spec& spec, std::string first,
                              const std::vector<Heading>& last) {
  std::vector<Heading> columns{{std::move(first), Unit::text}};
  for (const Parameter& parameter : spec.parameters) columns.push_back({parameter.name});
  append(columns, last);
  return columns;
}

Row row_of(const Spec& spec, const Cover& cover, std::string first,
           std::optional<size_t> configuration, const Row& last) {
  Row row{std::move(first)};
  for (size_t i = 0; i < spec.parameters.size(); ++i) {
    row.emplace_back(
        configuration ? spec.parameters[i].words[cover.configurations[*configuration][i]] : "none");
  }
  append(row, last);
  return row;
}

// Each leaf has the conditions that hold on the way to it. Those that fail need no mention, since
// the leaves are read in order and the first that fits is taken.
void list_leaves(
    const RuleNode& node, std::vector<const Condition*> path,
    const std::function<void(const RuleNode&, const std::vector<const Condition*>&)>& visit) {
  if (!node.condition) return visit(node, path);
  std::vector<const Condition*> narrower = path;
  std::erase_if(narrower, [&](const Condition* wider) {
    return wider->column == node.condition->column && wider->kind == node.condition->kind;
  });
  narrower.push_back(&*node.condition);
  list_leaves(node.branches[0], std::move(narrower), visit);
  list_leaves(node.branches[1], std::move(path), visit);
}

Table rule_table(const Spec& spec, const Cover& cover, const Shapes& shapes) {
  std::vector<Row> rows;
  for (const auto& [index, configuration] : cover.rule.exceptions) {
    if (rows.size() == most_listed_cases) {
      const int64_t rest = std::ssize(cover.rule.exceptions) - std::ssize(rows);
      Row& row = rows.emplace_back(Row{"(more exceptions are in best.json)"});
      row.resize(spec.parameters.size() + 1);
      row.emplace_back(rest);
      break;
    }
    rows.push_back(row_of(spec, cover, shape_text(shapes, index), configuration, {int64_t{1}}));
  }
  std::map<const RuleNode*, int64_t> counts;
  for (const CoveredCase& one : cover.cases) {
    if (!cover.rule.exceptions.contains(one.case_index))
      ++counts[&cover.rule.tree.leaf_of(shapes, one.case_index)];
  }
  list_leaves(cover.rule.tree, {}, [&](const RuleNode& leaf, const auto& path) {
    Texts parts;
    for (const Condition* condition : path)
      parts.push_back(
          condition->text(shapes.columns[condition->column].name, text_of(condition->operand)));
    rows.push_back(row_of(spec, cover, parts.empty() ? "any shape" : join(parts, " and "),
                          leaf.configuration, {counts[&leaf]}));
  });
  return {headings(spec, "The first that fits", {{"Cases"}}), stored_rows(std::move(rows)),
          "cover_rule", "The cover's rule"};
}

Table loss_table(const Cover& cover) {
  std::vector<Heading> columns{{"Configurations"}, {"Mean loss"}, {"Worst loss"}};
  const bool has_gaps = cover.losses.front().cases_left_out > 0;
  if (has_gaps) columns.push_back({"Cases left out"});
  std::vector<Row> rows;
  for (const CoverLoss& loss : cover.losses) {
    rows.push_back({static_cast<int64_t>(loss.configurations), loss_text(cover, loss.mean),
                    loss_text(cover, loss.worst)});
    if (has_gaps) rows.back().emplace_back(static_cast<int64_t>(loss.cases_left_out));
  }
  return {std::move(columns), stored_rows(std::move(rows)), "cover_losses",
          "What fewer configurations lose"};
}

Texts sentences_of(const Cover& cover, const Shapes& shapes) {
  const CoverLoss& loss = cover.losses.back();
  Texts sentences{fmt::format(
      "{} {} of {}. Against each case's own winner, the loss is {} on average, and {} at worst "
      "({}).",
      counted(std::ssize(cover.configurations), "configuration covers", "configurations cover"),
      cover.cases.size(), counted(std::ssize(shapes.distinct), "case", "cases"),
      loss_text(cover, loss.mean), loss_text(cover, loss.worst),
      shape_text(shapes, loss.worst_case))};
  if (cover.noise > 0) {
    sentences.push_back(fmt::format(
        "Two trials of one winner differ by about {}, so each case's loss is uncertain by as much.",
        loss_text(cover, cover.noise)));
  }
  if (loss.cases_left_out > 0) {
    sentences.push_back(
        fmt::format("{} no configuration from the rule, since each failed or is forbidden there; "
                    "try a larger --cover.",
                    counted(static_cast<int64_t>(loss.cases_left_out), "case gets", "cases get")));
  }
  if (cover.distinct_winners > most_cover_candidates) {
    sentences.push_back(
        fmt::format("Of {} distinct winners, the {} that won most often were tried on every case.",
                    cover.distinct_winners, most_cover_candidates));
  }
  return sentences;
}

}  // namespace

std::string failed_winners_note(const Cover& cover) {
  if (cover.failed_winners.empty()) return "";
  Texts numbers;
  for (const size_t index : cover.failed_winners) {
    numbers.push_back(numbers.size() < most_listed_cases ? std::to_string(index + 1) : "more");
    if (numbers.size() > most_listed_cases) break;
  }
  return fmt::format(
      "The winner failed when it was run again in {} {}, so the rule and the files for programs "
      "give none there.",
      numbers.size() == 1 ? "case" : "cases", join(numbers, ", "));
}

void add_cover_summary(const Spec& spec, const Cover& cover, Document& document) {
  if (!cover.failed_winners.empty()) document.lead.push_back(failed_winners_note(cover));
  if (cover.configurations.empty()) {
    document.lead.emplace_back("There is no cover, since no winner could be measured again.");
    return;
  }
  const Shapes shapes = shapes_of(spec.cases);
  append(document.lead, sentences_of(cover, shapes));
  document.tables.push_back(rule_table(spec, cover, shapes));
  if (cover.losses.size() > 1) document.tables.push_back(loss_table(cover));
}

void add_cover_details(const Spec& spec, const Cover& cover, Quantity quantity, Page& page) {
  if (cover.configurations.empty()) return;
  page.emplace_back(SectionTitle{"The cover, case by case"});
  if (cover.losses.size() > 1) {
    Plot plot{
        "Loss against each case's own winner",
        {"Configurations"},
        {cover.has_ratios ? "Loss (%)" : "Loss"},
        {{"Mean", Plot::Style::line, Tone::compute}, {"Worst", Plot::Style::line, Tone::bad}}};
    const double scale = cover.has_ratios ? 100 : 1;
    for (const CoverLoss& loss : cover.losses) {
      const auto place = static_cast<double>(plot.x.categories.size());
      plot.x.categories.push_back(std::to_string(loss.configurations));
      plot.series[0].points.push_back({place, loss.mean * scale});
      plot.series[1].points.push_back({place, loss.worst * scale});
    }
    page.emplace_back(std::move(plot));
  }
  const Shapes shapes = shapes_of(spec.cases);
  std::vector<Row> rows;
  for (const CoveredCase& one : cover.cases) {
    rows.push_back(
        row_of(spec, cover, shape_text(shapes, one.case_index), one.configuration,
               {readable_value(quantity, one.value), readable_value(quantity, one.winners_value),
                loss_text(cover, one.loss)}));
  }
  page.emplace_back(
      document_of(headings(spec, "Case", {{"With the rule"}, {"With its winner"}, {"Loss"}}),
                  stored_rows(std::move(rows))));
}

}  // namespace accelkit::tune
