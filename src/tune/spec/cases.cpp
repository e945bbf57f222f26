#include "tune/spec/cases.h"

#include <strings.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "readers/csv/table.h"
#include "tune/constraints/value.h"
#include "tune/spec/totals.h"

namespace accelkit::tune {
namespace {

constexpr uint64_t max_file_bytes = 16 << 20;

using Names = std::vector<std::string>;

// Returns the columns that have this name. Letter case counts only where it tells columns or names
// apart.
std::vector<size_t> columns_named(const csv::Header& header, const std::string& name,
                                  const Names& needed) {
  std::vector<size_t> exact;
  std::vector<size_t> similar;
  for (size_t column = 0; column < header.titles.size(); ++column) {
    const std::string own = name_of_title(header.titles[column]);
    if (own == name) exact.push_back(column);
    const auto is_alike = [&](const std::string& other) {
      return strcasecmp(own.c_str(), other.c_str()) == 0;
    };
    if (is_alike(name) && std::ranges::count_if(needed, is_alike) == 1) similar.push_back(column);
  }
  return exact.empty() ? similar : exact;
}

size_t filled_cells(const csv::Header& row) {
  return std::ranges::count_if(row.titles,
                               [](const std::string& cell) { return !trimmed(cell).empty(); });
}

// With no name to look for, the header is the first of the fullest rows. A title above the table
// fills fewer cells.
csv::Header fullest_row(const std::string& path, const std::string& head) {
  size_t most = 1;
  csv::find_header(head, [&](const csv::Header& row) {
    most = std::max(most, filled_cells(row));
    return false;
  });
  const std::optional<csv::Header> header =
      csv::find_header(head, [&](const csv::Header& row) { return filled_cells(row) == most; });
  const auto is_number = [](const std::string& cell) {
    return !std::holds_alternative<std::string>(parse_value(std::string(trimmed(cell))));
  };
  if (!header || std::ranges::any_of(header->titles, is_number))
    throw Error("{}: it needs a header that names every column", path);
  return *header;
}

csv::Header find_header(const std::string& path, const std::vector<std::string>& needed) {
  const InputFile file(path);
  if (file.size() > max_file_bytes)
    throw Error("{}: larger than the limit of {} MB", path, max_file_bytes >> 20);
  const std::string head = file.head(1 << 16);
  if (head.find('\0') != std::string::npos)
    throw Error("{}: not UTF-8 text; save it as CSV UTF-8", path);
  if (needed.empty()) return fullest_row(path, head);
  std::vector<std::string> fewest_missing = needed;
  const std::optional<csv::Header> header = csv::find_header(head, [&](const csv::Header& row) {
    std::vector<std::string> missing = needed;
    std::erase_if(missing, [&](const std::string& name) {
      return !columns_named(row, name, needed).empty();
    });
    if (missing.size() < fewest_missing.size()) fewest_missing = missing;
    return missing.empty();
  });
  if (header) return *header;
  throw Error(
      "{}: its header has no column {}, which the spec uses and which is no parameter either", path,
      join(fewest_missing, " or "));
}

// Recognises how spreadsheets write 1024 or 1.5 in some languages: "1,024", "1 024" or "1,5".
bool is_local_number(const std::string& cell, char delimiter) {
  if (delimiter != ',' && std::ranges::count(cell, ',') == 1 &&
      !std::holds_alternative<std::string>(parse_value(join(split(cell, ','), ".")))) {
    return true;
  }
  return std::ranges::any_of(
      std::string_view(delimiter == ';' ? ", '." : ", '"), [&](char separator) {
        const std::vector<std::string> groups = split(cell, separator);
        return groups.size() > 1 && groups[0].size() <= 3 && !groups[0].starts_with('0') &&
               std::all_of(groups.begin() + 1, groups.end(),
                           [](const std::string& group) { return group.size() == 3; }) &&
               std::holds_alternative<int64_t>(parse_value(join(groups, "")));
      });
}

// Returns a column for each title, also for those that are empty.
std::vector<Cases::Column> columns_of(const std::string& path, const csv::Header& header,
                                      const Names& needed) {
  std::vector<Cases::Column> columns;
  for (const std::string& title : header.titles)
    columns.push_back({std::string(trimmed(title)), name_of_title(title), false});
  for (const std::string& name : needed) {
    const std::vector<size_t> named = columns_named(header, name, needed);
    if (named.size() > 1)
      throw Error("{}, line {}: two columns are named {}", path, header.line, name);
    columns[named[0]].name = name;
    columns[named[0]].is_used = true;
  }
  return columns;
}

void check_cell(const std::string& path, size_t line, const std::string& name,
                const std::string& cell, char delimiter) {
  if (cell.empty()) throw Error("{}, line {}: {} has no value", path, line, name);
  if (!is_local_number(cell, delimiter)) return;
  throw Error(
      "{}, line {}: {} is '{}', which may be read in two ways; write numbers as 1024 and 1.5", path,
      line, name, cell);
}

// Columns without a title are dropped only now, since one may hold the label of a row of totals.
void drop_untitled_columns(Cases& cases) {
  for (size_t column = cases.columns.size(); column-- > 0;) {
    if (!cases.columns[column].title.empty()) continue;
    cases.columns.erase(cases.columns.begin() + column);
    for (Names& row : cases.rows) row.erase(row.begin() + column);
  }
}

}  // namespace

Bindings Cases::bindings(const std::vector<std::string>& row) const {
  Bindings cells;
  for (size_t i = 0; i < row.size(); ++i) cells.emplace(columns[i].name, row[i]);
  return cells;
}

std::vector<std::string> Cases::used_names() const {
  Names names;
  for (const Column& column : columns) {
    if (column.is_used) names.push_back(column.name);
  }
  return names;
}

std::string name_of_title(const std::string& title) {
  std::string name(trimmed(title));
  std::ranges::replace_if(name, [](char c) { return !is_name_character(c); }, '_');
  return name;
}

Cases read_cases(const std::string& path, const std::vector<std::string>& needed,
                 UsedColumns used) {
  const csv::Header header = find_header(path, needed);
  Names names = needed;
  for (const Cases::Column& column : columns_of(path, header, needed)) {
    if (used == UsedColumns::all && !column.is_used && !column.title.empty())
      names.push_back(column.name);
  }
  Cases cases{columns_of(path, header, names), {}};
  std::vector<size_t> lines;
  std::vector<std::string> warnings;
  csv::read_rows(path, header, warnings, [&](const csv::Row& row) {
    lines.push_back(row.line);
    Names& cells = cases.rows.emplace_back(cases.columns.size());
    for (size_t i = 0; i < std::min(cells.size(), row.cells.size()); ++i)
      cells[i] = trimmed(row.cells[i]);
  });
  drop_totals(path, cases, lines);
  drop_untitled_columns(cases);
  for (size_t row = 0; row < cases.rows.size(); ++row) {
    for (size_t i = 0; i < cases.columns.size(); ++i) {
      const Cases::Column& column = cases.columns[i];
      const std::string& cell = cases.rows[row][i];
      if (column.is_used && (!cell.empty() || std::ranges::count(needed, column.name) > 0))
        check_cell(path, lines[row], column.name, cell, header.delimiter);
    }
  }
  if (!warnings.empty())
    throw Error("{}: its last line has too few cells, or a quote is not closed", path);
  if (cases.rows.empty()) throw Error("{}: there is no row below the header", path);
  return cases;
}

double distance_between(const Cases& cases, size_t a, size_t b) {
  const auto size = [](const std::string& cell) {
    const Value value = parse_value(cell);
    return std::holds_alternative<std::string>(value) ? 0 : number_of(value);
  };
  double distance = 0;
  for (size_t i = 0; i < cases.columns.size(); ++i) {
    if (!cases.columns[i].is_used || cases.rows[a][i] == cases.rows[b][i]) continue;
    const double first = size(cases.rows[a][i]);
    const double second = size(cases.rows[b][i]);
    distance += first > 0 && second > 0 ? std::abs(std::log2(first / second)) : 1;
  }
  return distance;
}

}  // namespace accelkit::tune
