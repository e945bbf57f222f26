// The HTML page of a tuning, which plots how the search converged and what each parameter did.
#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "tune/cover/cover_summary.h"
#include "tune/results/quantity.h"
#include "tune/results/results.h"
#include "tune/trials/workplace.h"

namespace accelkit::tune {
namespace {

constexpr size_t most_drawn_cases = 12;
// With their labels, this many dots make a page of about 4 MB.
constexpr size_t most_dots = 40'000;
constexpr size_t most_shown_outputs = 20;
constexpr size_t shown_lines = 20;

// A configuration that did not fail.
struct Success {
  const Point* point;
  size_t trial;  // Trials count from 1.
  double value;  // The value is in nanoseconds, or is the program's own number.
  std::string label;
};

bool is_better(const Spec& spec, double value, double other) {
  return spec.measure.maximize ? value > other : value < other;
}

Plot::Axis value_axis(const Spec& spec, Quantity quantity) {
  const std::string title = long_title(spec, quantity);
  return quantity == Quantity::score ? Plot::Axis{title} : Plot::Axis{title, Unit::duration};
}

std::vector<Success> successes_of(const Spec& spec, const CaseResult& result, Quantity quantity) {
  std::map<Point, size_t> trials;
  for (const Point& point : result.order) trials.emplace(point, trials.size() + 1);
  std::vector<Success> all;
  for (const Contender& contender : result.tried) {
    if (!contender.verdict().ok()) continue;
    all.push_back({&contender.point, trials[contender.point],
                   contender.search.median() * (quantity == Quantity::score ? 1 : 1e6),
                   clipped(printable(spelled(spec, contender.parameters)), 120)});
  }
  std::ranges::sort(all, {}, &Success::trial);
  return all;
}

// The plot has a dot for every `stride`th success, but its line is drawn from all of them.
Plot convergence(const Spec& spec, const CaseResult& result, const std::vector<Success>& all,
                 size_t stride, const Plot::Axis& axis) {
  Plot::Series dots{"Trials that did not fail", Plot::Style::dots, Tone::compute};
  Plot::Series best{"The best so far", Plot::Style::steps, Tone::good};
  Plot::Series usual{"The default", Plot::Style::line, Tone::communication};
  const auto last = static_cast<double>(std::max(result.tried.size(), all.back().trial));
  for (size_t i = 0; i < all.size(); ++i) {
    const Plot::Point point{static_cast<double>(all[i].trial), all[i].value, all[i].label};
    if (i % stride == 0) dots.points.push_back(point);
    if (i == 0 || is_better(spec, point.y, best.points.back().y)) best.points.push_back(point);
    if (*all[i].point == result.default_point)
      usual.points = {{1, point.y, point.label}, {last, point.y, point.label}};
  }
  best.points.push_back({last, best.points.back().y, best.points.back().label});
  Plot plot{"Convergence", {"Trial"}, axis, {dots, best}};
  if (!usual.points.empty()) plot.series.push_back(usual);
  return plot;
}

Plot effect_of(const Spec& spec, size_t parameter, const std::vector<Success>& all, size_t stride,
               const Plot::Axis& axis) {
  std::map<size_t, const Success*> best_by_word;
  for (const Success& success : all) {
    const Success*& best = best_by_word[(*success.point)[parameter]];
    if (best == nullptr || is_better(spec, success.value, best->value)) best = &success;
  }
  Plot plot{
      spec.parameters[parameter].name,
      {},
      axis,
      {{"Trials", Plot::Style::dots, Tone::compute}, {"The best", Plot::Style::line, Tone::good}},
      true};
  std::map<size_t, double> places;
  for (const auto& [word, best] : best_by_word) {
    places[word] = static_cast<double>(plot.x.categories.size());
    plot.x.categories.push_back(spec.parameters[parameter].words[word]);
    plot.series[1].points.push_back({places[word], best->value, best->label});
  }
  for (size_t i = 0; i < all.size(); i += stride)
    plot.series[0].points.push_back(
        {places[(*all[i].point)[parameter]], all[i].value, all[i].label});
  return plot;
}

std::string case_title(const Spec& spec, size_t index) {
  std::vector<std::string> cells;
  for (size_t i = 0; i < spec.cases.columns.size(); ++i)
    cells.push_back(spec.cases.columns[i].title + '=' + spec.cases.rows[index][i]);
  return cells.empty() ? "The search" : fmt::format("Case {}: {}", index + 1, join(cells, " "));
}

Document last_lines(std::string title, const std::string& output) {
  const std::vector<std::string> lines = split(trimmed(output), '\n');
  std::vector<Row> rows;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), shown_lines)))
    rows.push_back({line});
  return document_of({{std::move(title), Unit::text}}, stored_rows(std::move(rows)));
}

// Trials that printed the same are shown once.
void add_failed_outputs(const Spec& spec, const Result& result, Page& page) {
  std::set<std::string> details;
  size_t shown = 0;
  for (const CaseResult& one : result.cases) {
    for (const Contender& contender : one.tried) {
      const Trial& trial = contender.verdict();
      if (trial.ok() || !details.insert(trial.detail).second) continue;
      const std::string output = kept_output(result.folder, trial);
      if (output.empty()) continue;
      if (shown == most_shown_outputs) {
        page.emplace_back(
            Caption{"The output of the other failed trials is in the folder failed."});
        return;
      }
      if (shown++ == 0) page.emplace_back(SectionTitle{"The last lines of failed trials"});
      page.emplace_back(last_lines(
          fmt::format("{}: {}", spelled(spec, contender.parameters), name_of(trial.outcome)),
          output));
    }
  }
}

}  // namespace

Page result_page(const Spec& spec, const Result& result) {
  Page page{summary(spec, result)};
  if (result.cover) add_cover_details(spec, *result.cover, result.quantity, page);
  const Plot::Axis axis = value_axis(spec, result.quantity);
  const size_t cases = std::min(result.cases.size(), most_drawn_cases);
  for (size_t index = 0; index < cases; ++index) {
    const std::vector<Success> all = successes_of(spec, result.cases[index], result.quantity);
    if (all.empty()) continue;
    const size_t stride = 1 + all.size() * (spec.parameters.size() + 1) * cases / most_dots;
    page.insert(page.end(), {SectionTitle{case_title(spec, index)},
                             convergence(spec, result.cases[index], all, stride, axis)});
    for (size_t parameter = 0; parameter < spec.parameters.size(); ++parameter) {
      if (spec.parameters[parameter].words.size() > 1)
        page.emplace_back(effect_of(spec, parameter, all, stride, axis));
    }
    page.emplace_back(
        Caption{fmt::format("The dots are {}the trials that did not fail. A parameter's line "
                            "joins the best trial of each value.",
                            stride == 1 ? "" : fmt::format("one in {} of ", stride))});
  }
  if (cases < result.cases.size())
    page.emplace_back(Caption{
        fmt::format("Only the first {} of {} cases are drawn.", cases, result.cases.size())});
  page.insert(page.end(), {SectionTitle{"Every trial"}, all_results(spec, result)});
  add_failed_outputs(spec, result, page);
  return page;
}

}  // namespace accelkit::tune
