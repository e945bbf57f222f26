#include "cli/report_view.h"

#include <algorithm>
#include <utility>

#include "analysis/communication.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "render/cells.h"
#include "render/distinct_names.h"
#include "render/readable_numbers.h"
#include "reports/top_rows.h"

namespace accelkit {
namespace {

// The critical path has three tables and a long tail of tiny rows, and should fit one screen.
constexpr int64_t critical_path_rows = 12;

constexpr int64_t all_rows = std::numeric_limits<int64_t>::max();

template <class Rewrite>
void rewrite_rows(Table& table, Rewrite rewrite) {
  table.rows = [rows = std::move(table.rows), rewrite](const RowSink& sink) mutable {
    Row shown;
    rows([&](const Row& row) {
      shown = row;
      rewrite(shown);
      sink(shown);
    });
  };
}

template <class Rewrite>
void rewrite_column(Table& table, size_t column, Rewrite rewrite) {
  rewrite_rows(table, [column, rewrite](Row& row) mutable { rewrite(row[column]); });
}

void shorten_kernels(Table& table, size_t column) {
  rewrite_column(table, column, [shorten = short_kernel_names()](Cell& cell) mutable {
    if (auto* name = std::get_if<std::string>(&cell)) *name = shorten(*name);
  });
}

// nsys pads the three sizes of a grid or a block, which takes twice the room of "30x4x1".
void tighten_shapes(Table& table) {
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].title.ends_with("XYZ")) continue;
    rewrite_column(table, i, [](Cell& cell) {
      auto* shape = std::get_if<std::string>(&cell);
      if (shape == nullptr) return;
      std::vector<std::string> sizes = split(*shape, ' ');
      std::erase(sizes, "");
      *shape = join(sizes, "x");
    });
  }
}

// Each row of the counters names its own unit, and its fractions are the values.
void scale_counted_bytes(Table& table) {
  const auto unit =
      std::ranges::find(table.columns, "Unit", &Heading::title) - table.columns.begin();
  rewrite_rows(table, [unit](Row& row) {
    if (row[unit] != Cell("bytes")) return;
    for (Cell& cell : row) {
      if (const double* bytes = std::get_if<double>(&cell)) cell = readable_bytes(*bytes);
    }
  });
}

// For programs, FLOPs and a few sizes are plain numbers, with no unit in their titles.
void scale_plain_amounts(const Report& report, Table& table) {
  if (&report == &counter_summary) scale_counted_bytes(table);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    Heading& heading = table.columns[i];
    if (heading.unit != Unit::number) continue;
    if ((&report == &message_size_summary && heading.title != "Instances") ||
        (&report == &operator_summary && heading.title == "Bytes"))
      heading.unit = Unit::bytes;
    if (!heading.title.ends_with("FLOPs")) continue;
    rewrite_column(table, i, [](Cell& cell) {
      if (const std::optional<double> flops = number_in(cell)) cell = readable_count(*flops);
    });
  }
}

std::string omission_text(const RowCounts& counts) {
  if (counts.kept == counts.all) return "";
  std::string text = fmt::format("Left out {} of {}", counts.all - counts.kept,
                                 counted(counts.all, "row", "rows"));
  if (counts.matching == counts.all) return text + "; --top all shows them.";
  if (counts.matching == counts.kept) return text + " for not matching.";
  return fmt::format("{}: {} for not matching, and {} beyond the top.", text,
                     counts.all - counts.matching, counts.matching - counts.kept);
}

}  // namespace

std::vector<Option> RowRequest::options() {
  const auto take_top = [this](const std::string& text) {
    const int count = parse_count(text).value_or(0);
    if (count == 0 && text != "all")
      throw UsageError("--top takes a number of rows from 1, or `all`; not '{}'", text);
    top = count == 0 ? all_rows : count;
  };
  const auto take_pattern = [this](const std::string& text) {
    pattern.emplace(checked_pattern(text), Regex::Syntax::posix_extended);
  };
  return {
      {0, "top", "N", "only the first N rows of each table, or `all`", take_top, {"10", "all"}},
      {0, "match", "REGEX", "only the rows with a name or other text that matches", take_pattern}};
}

ReportView::ReportView(ReportTask task, const std::string& format_text, bool has_time_unit,
                       RowRequest rows)
    : task_(std::move(task)),
      rows_(std::move(rows)),
      chosen_units_(units_chosen_by(format_text, has_time_unit)) {
  ReportChoice& choice = task_.choice;
  // A report's own preset limit would hide rows from the selection, and from its counts.
  if ((rows_.top || rows_.pattern) &&
      std::ranges::count(choice.report->parameters, row_limit.name, &Parameter::name) > 0)
    choice.arguments.emplace(row_limit.name, -1);
  const Layout layout = task_.format.layout;
  if (!rows_.top && choice.report == &critical_path && task_.format.is_for_people() &&
      layout != Layout::html)
    rows_.top = critical_path_rows;
}

// The overview shortens its kernels itself, and a spelling that the user asked for stays.
std::vector<size_t> ReportView::kernel_columns(const Table& table) const {
  static const std::set<std::string> titles{"Name", "Kernel", "Kernel Name", "Operation"};
  const ReportChoice& choice = task_.choice;
  if (!choice.report->names_kernels || table.is_compact || !choice.naming.is_default()) return {};
  std::vector<size_t> columns;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (titles.contains(table.columns[i].title)) columns.push_back(i);
  }
  return columns;
}

// A kernel matches by its whole name or its short one, so every format selects the same rows.
RowSelection ReportView::selection_for(const Table& table, bool has_sources) const {
  RowSelection selection{.top = rows_.top, .is_by_source = has_sources};
  if (!rows_.pattern) return selection;
  selection.matches = [pattern = *rows_.pattern, kernels = kernel_columns(table),
                       shorten = short_kernel_names()](const Row& row) mutable {
    for (size_t i = 0; i < row.size(); ++i) {
      const auto* text = std::get_if<std::string>(&row[i]);
      if (text == nullptr) continue;
      if (pattern.is_found_in(*text)) return true;
      if (std::ranges::count(kernels, i) > 0 && pattern.is_found_in(shorten(*text))) return true;
    }
    return false;
  };
  return selection;
}

ReportView::Omission ReportView::apply(Table& table, bool has_sources) const {
  Omission omission = [] { return std::string(); };
  if ((rows_.top || rows_.pattern) && !table.is_only_for_json) {
    omission = [counts = select_rows(selection_for(table, has_sources), table)] {
      return omission_text(*counts);
    };
  }
  const Format& format = task_.format;
  if (format.layout != Layout::column) return omission;
  if (format.widest_text == 0) {
    for (const size_t column : kernel_columns(table)) shorten_kernels(table, column);
    tighten_shapes(table);
  }
  // `nofmt` asks for numbers that a script can read.
  if (!format.group_digits) return omission;
  if (!chosen_units_.contains(Unit::bytes)) scale_plain_amounts(*task_.choice.report, table);
  table = with_readable_numbers(std::move(table), format, chosen_units_);
  return omission;
}

}  // namespace accelkit
