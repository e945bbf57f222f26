#include "tune/spec/totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "tune/constraints/value.h"

namespace accelkit::tune {
namespace {

using Cells = std::vector<std::string>;

// An average may have been rounded for display.
constexpr double mean_tolerance = 0.005;

bool means_total(const std::string& cell) {
  constexpr std::array english{"total", "totals", "grandtotal", "subtotal"};
  constexpr std::array others{"Summe", "Gesamt", "Gesamtergebnis", "Totale", "Totaal", "Итого",
                              "Всего", "合计",   "总计",           "合計",   "総計",   "합계"};
  return std::ranges::count(english, folded(cell)) > 0 || std::ranges::count(others, cell) > 0;
}

// These words are also the names of reductions, which a case may well be about.
bool may_mean_total(const std::string& cell) {
  constexpr std::array words{"sum", "average", "avg", "mean", "all", "overall"};
  return std::ranges::count(words, folded(cell)) > 0;
}

std::optional<double> number_in(const std::string& cell) {
  const Value value = parse_value(cell);
  return std::holds_alternative<std::string>(value) ? std::nullopt
                                                    : std::optional(number_of(value));
}

// The sums of the used columns, over some rows. A column that has text has no sum.
class Sums {
 public:
  explicit Sums(const Cases& cases) {
    for (const Cases::Column& column : cases.columns)
      sums_.push_back(column.is_used ? std::optional(0.0) : std::nullopt);
  }

  void add(const Cells& row) {
    are_varied_ |= rows_ > 0 && !match(row, true);
    ++rows_;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::optional<double> number = sums_[i] ? number_in(row[i]) : std::nullopt;
      sums_[i] = number ? std::optional(*sums_[i] + *number) : std::nullopt;
    }
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] bool are_varied() const { return are_varied_; }
  [[nodiscard]] bool has_sum(size_t column) const { return sums_[column].has_value(); }

  // Returns whether the row has numbers in the summed columns, and all equal the sums or, if
  // `as_means`, the means.
  [[nodiscard]] bool match(const Cells& row, bool as_means) const {
    bool has_number = false;
    for (size_t i = 0; i < row.size() && rows_ > 0; ++i) {
      const std::optional<double> number = sums_[i] ? number_in(row[i]) : std::nullopt;
      if (!number) continue;
      const double wanted = *sums_[i] / static_cast<double>(as_means ? rows_ : 1);
      if (std::abs(*number - wanted) > std::abs(wanted) * (as_means ? mean_tolerance : 1e-9))
        return false;
      has_number = true;
    }
    return has_number;
  }

 private:
  std::vector<std::optional<double>> sums_;
  size_t rows_ = 0;
  bool are_varied_ = false;
};

enum class RowKind { problem, total, doubtful_total };

// `all` sums the rows above, and `group` those since the last subtotal.
RowKind kind_of(const Cases& cases, const Cells& row, const Sums& all, const Sums& group) {
  const auto label = std::ranges::find_if(
      row, [](const std::string& cell) { return means_total(cell) || may_mean_total(cell); });
  if (label == row.end() || all.rows() == 0) return RowKind::problem;
  const size_t column = label - row.begin();
  const bool adds_up = all.match(row, false) || group.match(row, false);
  const bool is_incomplete = std::ranges::any_of(cases.columns, [&](const Cases::Column& one) {
    return one.is_used && row[&one - cases.columns.data()].empty();
  });
  // A label may stand in a column of numbers, but there "all" or "mean" may also be a value.
  const bool is_surely_a_label = means_total(*label);
  if (is_surely_a_label && (adds_up || is_incomplete || all.has_sum(column))) return RowKind::total;
  if (cases.columns[column].is_used && !all.has_sum(column)) return RowKind::problem;
  if (is_surely_a_label) return column == 0 ? RowKind::doubtful_total : RowKind::problem;
  // Where the rows above are all alike, one that is called "mean" has their mean by chance.
  return all.are_varied() && (adds_up || all.match(row, true)) ? RowKind::total : RowKind::problem;
}

}  // namespace

void drop_totals(const std::string& path, Cases& cases, std::vector<size_t>& lines) {
  Sums all(cases);
  Sums group(cases);
  size_t kept = 0;
  for (size_t i = 0; i < cases.rows.size(); ++i) {
    const RowKind kind = kind_of(cases, cases.rows[i], all, group);
    if (kind == RowKind::doubtful_total)
      throw Error("{}, line {}: it is called a total, but does not add up; remove it or rename it",
                  path, lines[i]);
    if (kind == RowKind::total) {
      cases.warnings.push_back(
          fmt::format("{}, line {}: this row of totals is not tuned", path, lines[i]));
      group = Sums(cases);
      continue;
    }
    // Sizes such as 1, 2 and 3 add up by chance, so a short table gets no warning.
    if (i + 1 == cases.rows.size() && all.rows() > 2 && all.match(cases.rows[i], false)) {
      cases.warnings.push_back(fmt::format(
          "{}, line {}: this row is the total of those above; remove it, unless it is a case", path,
          lines[i]));
    }
    all.add(cases.rows[i]);
    group.add(cases.rows[i]);
    std::swap(cases.rows[kept], cases.rows[i]);
    lines[kept++] = lines[i];
  }
  cases.rows.resize(kept);
  lines.resize(kept);
}

}  // namespace accelkit::tune
